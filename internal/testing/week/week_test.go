package week

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"html"
	"math"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/store"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
)

var (
	weekFlags = []string{"--since", start.Format(time.RFC3339), "--until", end.Format(time.RFC3339)}
	weekQuery = "?cluster=prod&since=" + start.Format(time.RFC3339) + "&until=" + end.Format(time.RFC3339)
)

func TestReportsOfAWeekAgreeWithTheSimulator(t *testing.T) {
	s := startSite(t)
	var march string
	result := s.play(func(now time.Time) {
		if now.Equal(april.Add(12 * time.Hour)) {
			march = s.run("cost", "--month", "2025-03", "--csv")
		}
	})
	fresh := s.hoursWithNoWaiting()
	s.setClock(end.Add(2 * time.Hour))
	removed, err := s.Store.Prune(t.Context(), store.DefaultRetention())
	if err != nil {
		t.Fatal(err)
	}
	later := s.hoursWithNoWaiting()
	t.Logf("%d rounds, %d of them pruned as quiet; %d victims lost %.1f GPU-hours; with no waiting %.1f fresh and %.1f later",
		result.Rounds, removed["quiet inputs"], result.Victims, result.Work.Discarded, fresh, later)
	if removed["quiet inputs"] < int64(result.Rounds/3) || math.Abs(later-fresh) > fresh/10 || fresh < 1.5*result.Work.Discarded {
		t.Error("retention keeps too much, or too little for a what-if")
	}
	if !slices.ContainsFunc(s.kills, func(k kill) bool { return k.ofGang }) {
		t.Error("no gang was killed")
	}
	if now := s.run("cost", "--month", "2025-03", "--csv"); now != march || !strings.Contains(march, ",true\n") {
		t.Errorf("March was\n%s\nand after the move it is\n%s", march, now)
	}
	s.checkCost(result)
	s.checkQueues(result)
}

func (s *site) checkCost(result *sim.Result) {
	// The simulator has the total, and the kills that it obeyed say whose that was.
	want, all := map[string]float64{}, 0.0
	for _, k := range s.kills {
		department := departmentOf(k.team, k.warned)
		want[department] += k.gpuHours
		want[department+"/"+k.team] += k.gpuHours
		all += k.gpuHours
	}
	s.agree("the kills", result.Work.Discarded, all, 1e-4)
	if want["product/batch"] == 0 || want["science/batch"] == 0 {
		s.t.Errorf("batch did not lose work under both departments: %v", want)
	}

	file, page := s.run("cost", append(weekFlags, "--csv")...), s.page("/ui/cost"+weekQuery)
	link := regexp.MustCompile(`href="(/ui/cost.csv[^"]*)"`).FindStringSubmatch(page)[1]
	if downloaded := s.page(html.UnescapeString(link)); downloaded != file {
		s.t.Errorf("the console's file is\n%s\nand the command's\n%s", downloaded, file)
	}
	inFile, total := map[string]float64{}, 0.0
	var order []string
	for _, row := range s.sheet(file) {
		order = append(order, strings.TrimPrefix(row["parent"]+"/"+row["queue"], "/"))
		if hours := s.number(row["GPU-hours lost"]); hours > 0 {
			if inFile[order[len(order)-1]] = hours; row["level"] == "1" {
				total += hours
			}
		}
	}
	s.agree("the file", want, inFile, 1e-4)
	s.agree("its rows of level 1", result.Work.Discarded, total, 1e-4)
	table := s.run("cost", weekFlags...)
	for what, rows := range map[string][][]string{"the table": tableRows(table, 2), "the page": pageRows(page)} {
		for i, path := range order {
			s.agree(path+" in "+what, want[path], s.number(rows[i][2]), 0.51)
		}
		s.agree("all in "+what, result.Work.Discarded, s.number(rows[len(order)][2]), 0.51)
	}
}

func (s *site) checkQueues(result *sim.Result) {
	file := s.sheet(s.run("queues", append(weekFlags, "--resource", "gpu", "--csv")...))
	table, page := tableRows(s.run("queues", append(weekFlags, "--resource", "gpu")...), 2), pageRows(s.page("/ui/queues"+weekQuery))
	below, hours, used := map[string]float64{}, map[string]float64{}, map[string]float64{}
	for i, row := range file {
		path, covered := strings.TrimPrefix(row["parent"]+"/"+row["queue"], "/"), s.number(row["hours"])
		below[row["queue"]] += s.number(row["hoursBelow"])
		hours[path], used[row["parent"]] = covered, used[row["parent"]]+covered*s.number(row["used"])
		want := []float64{s.number(row["used"]), s.number(row["guaranteed"]), s.number(row["hoursBelow"])}
		s.agree(path+" in the table", want, []float64{s.number(table[i][3]), s.number(table[i][4]), s.number(table[i][6])}, 0.51)
		s.agree(path+" on the page", want, []float64{s.number(page[i][1]), s.number(page[i][2]), s.number(page[i][4])}, 0.51)
		if q := slices.IndexFunc(result.Queues, func(q sim.QueueResult) bool { return q.Queue == row["queue"] }); q >= 0 {
			s.agree(path+"'s guarantee", float64(result.Queues[q].Guaranteed), want[1], 1e-4)
		}
	}
	s.agree("batch's hours in each department", []float64{move.Sub(start).Hours(), end.Sub(move).Hours()}, []float64{hours["product/batch"], hours["science/batch"]}, 1e-4)
	s.agree("what the departments used, and what their teams did", used[""], used["product"]+used["science"], 0.01)
	// The simulator counts at once what a decision brings about, and the service sees it a round later.
	work := result.Work
	s.agree("the GPU-hours used", work.Useful+work.Lost(), used[""], used[""]/100)
	for _, q := range result.Queues {
		late := float64(s.unseen[q.Queue]) * interval.Hours()
		s.t.Logf("%s was below its guarantee for %.2f hours, and is reported for %.2f; starts were seen %.2f late", q.Queue, q.BelowGuaranteeHours, below[q.Queue], late)
		s.agree(q.Queue+"'s hours below guarantee", q.BelowGuaranteeHours+late/2, below[q.Queue], late/2+1e-4)
	}
}

func (s *site) hoursWithNoWaiting() float64 {
	var totals explain.Totals
	// The week's first hours are past the retention of every input by the time that this is asked again.
	output := s.run("replay", "--all", "--since", start.Add(3*time.Hour).Format(time.RFC3339), "--set", "maxWait=0s", "--totals", "--json")
	if err := json.Unmarshal([]byte(output), &totals); err != nil {
		s.t.Fatal(err)
	}
	return totals.All.Lost[1]["gpu"]
}

func (s *site) agree(what string, want, got any, margin float64) {
	s.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, margin)); diff != "" {
		s.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (s *site) run(name string, arguments ...string) string {
	s.t.Helper()
	var remarks bytes.Buffer
	command := exec.CommandContext(s.t.Context(), st.Binary(s.t), append([]string{name}, arguments...)...)
	command.Env, command.Stderr = []string{"PREEMPTD_URL=" + s.URL, "TZ=UTC"}, &remarks
	output, err := command.Output()
	if err != nil {
		s.t.Fatalf("%s %q: %v\n%s", name, arguments, err, &remarks)
	}
	return string(output)
}

func (s *site) page(path string) string {
	return string(s.Call(s.t, "GET", path, nil).Expect(s.t, 200).Body)
}

func (s *site) number(text string) float64 {
	s.t.Helper()
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	if err != nil {
		s.t.Fatal(err)
	}
	return value
}

// sheet reads CSV into cells by their headings.
func (s *site) sheet(file string) (rows []map[string]string) {
	records, err := csv.NewReader(strings.NewReader(file)).ReadAll()
	if err != nil {
		s.t.Fatal(err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, heading := range records[0] {
			row[heading] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// tableRows splits the lines of a command's output that follow its headings.
func tableRows(output string, headings int) (rows [][]string) {
	for _, line := range strings.Split(output, "\n")[headings:] {
		rows = append(rows, strings.Fields(line))
	}
	return rows
}

var pageRow, tag = regexp.MustCompile(`(?s)<th scope="row">.*?</tr>`), regexp.MustCompile(`<[^>]*>`)

// pageRows splits the text of each row of a page's tables that has a heading.
func pageRows(page string) (rows [][]string) {
	for _, row := range pageRow.FindAllString(page, -1) {
		rows = append(rows, strings.Fields(tag.ReplaceAllString(row, " ")))
	}
	return rows
}
