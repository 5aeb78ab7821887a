package serve

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Size is a number of bytes, written as in 256MB. A KB is 1,024 bytes.
type Size int64

var sizePattern = regexp.MustCompile(`^(\d{1,10}) ?(?:([KMG])I?)?B?$`)

// largestSize keeps sums of sizes far from overflow.
const largestSize = 1 << 40

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	match := sizePattern.FindStringSubmatch(strings.ToUpper(string(text)))
	if match == nil {
		return fmt.Errorf("%q is not a size such as 256MB or 1GB", text)
	}
	count, _ := strconv.ParseInt(match[1], 10, 64)
	shift := map[string]int{"K": 10, "M": 20, "G": 30}[match[2]]
	if count > largestSize>>shift {
		return fmt.Errorf("%q is too large", text)
	}
	*s = Size(count << shift)
	return nil
}
