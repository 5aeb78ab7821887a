package console

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/internal/text/setting"
	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

// formats are the templates' functions, for one reader.
func formats(teller *explain.Teller) template.FuncMap {
	return template.FuncMap{
		"number":   number,
		"count":    count,
		"decimal":  decimal,
		"seconds":  phrase.Seconds,
		"hours":    func(seconds int64, u wire.Unit) string { return decimal(unit.Hours(u, float64(seconds))) },
		"settings": setting.Of[wire.PolicyPatch],
		"when":     teller.When,
		"ago":      func(t time.Time) string { return phrase.Duration(max(0, time.Since(t))) + " ago" },
		"percent":  func(ratio *float64) string { return fmt.Sprintf("%.0f%%", *ratio*100) },
		"words":    func(code any) string { return strings.ReplaceAll(fmt.Sprint(code), "_", " ") },

		"amounts":     teller.Amounts,
		"quantity":    teller.Quantity,
		"amount":      amount,
		"remarks":     teller.Remarks,
		"saving":      teller.Saving,
		"costRemarks": explain.CostRemarks,
		"endOfWait":   teller.EndOfWait,
		"total":       explain.Total,
		"purpose":     explain.Purpose,
		"shadowFate":  explain.ShadowFate,
		"followed":    explain.Followed,
	}
}

var english = message.NewPrinter(language.English)

func number(n any) string { return english.Sprintf("%d", n) }

func decimal(x float64) string {
	if x >= 100 {
		return english.Sprintf("%.0f", x)
	}
	return phrase.Decimal(x)
}

// amount is one in the scheduler's units as a number of u.
func amount(n int64, u wire.Unit) string {
	if u.Per == 1 {
		return number(n)
	}
	return decimal(float64(n) / u.Per)
}

// count is a number with its noun, whose plural must end in s.
func count(n any, noun string) string {
	if text := number(n); text != "1" {
		return text + " " + noun + "s"
	}
	return "1 " + noun
}

// naturalOrder puts node2 before node10. The function is for one goroutine.
func naturalOrder() func(a, b string) int {
	return collate.New(language.English, collate.Numeric).CompareString
}
