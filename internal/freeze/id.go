package freeze

import "strings"

const idPrefix = "frozen:"

// IsImage reports whether a checkpoint's id is that of an image, and not one of the command's own.
func IsImage(id string) bool { return strings.HasPrefix(id, idPrefix) }
