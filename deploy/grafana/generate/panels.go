package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

var datasource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

type line struct{ legend, expr string }

func figure(title, description, unit, expr string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Unit(unit).
		Span(4).Height(4).Datasource(datasource).NoValue("none").
		GraphMode(common.BigValueGraphModeNone).Orientation(common.VizOrientationAuto).
		ReduceOptions(lastValue()).
		Thresholds(colors("text")).
		WithTarget(prometheus.NewDataqueryBuilder().RefId("A").Expr(expr).Instant())
}

func ranking(title, description, unit, expr string) *bargauge.PanelBuilder {
	return bargauge.NewPanelBuilder().Title(title).Description(description).Unit(unit).
		Span(8).Height(8).Datasource(datasource).NoValue("none").Min(0).
		Orientation(common.VizOrientationHorizontal).
		DisplayMode(common.BarGaugeDisplayModeBasic).
		DisplayName("${__field.labels.queue}").
		ReduceOptions(lastValue()).
		Thresholds(colors("orange")).
		WithTarget(prometheus.NewDataqueryBuilder().RefId("A").Expr("sort_desc(topk(10, (" + expr + ") > 0))").Instant())
}

func chart(title, description, unit string, lines ...line) *timeseries.PanelBuilder {
	panel := timeseries.NewPanelBuilder().Title(title).Description(description).Unit(unit).
		Span(8).Height(8).Datasource(datasource).NoValue("none").Min(0).FillOpacity(10).
		ShowPoints(common.VisibilityModeNever).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).
			DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	for i, l := range lines {
		panel.WithTarget(prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).Expr(l.expr).LegendFormat(l.legend).Range())
	}
	return panel
}

func lastValue() *common.ReduceDataOptionsBuilder {
	return common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})
}

// colors paints a value base until it reaches the first of steps.
func colors(base string, steps ...dashboard.Threshold) *dashboard.ThresholdsConfigBuilder {
	return dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).
		Steps(append([]dashboard.Threshold{{Color: base}}, steps...))
}

func from(value float64, color string) dashboard.Threshold {
	return dashboard.Threshold{Value: &value, Color: color}
}

func choice(label, among string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(label).Datasource(datasource).
		Query(dashboard.StringOrMap{String: new("label_values(" + among + ", " + label + ")")}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).
		Sort(dashboard.VariableSortAlphabeticalAsc)
}

// resourceChoice lists first the resource in which most queues have a guarantee, since Grafana opens on the first.
func resourceChoice(used series) *dashboard.QueryVariableBuilder {
	guaranteed := series{name: "preemptd_queue_guaranteed_resources"}
	query := fmt.Sprintf("query_result(sort_desc(count by (resource) (%s > 0) or 0 * count by (resource) (%s)))", guaranteed, used)
	return choice("resource", "").Query(dashboard.StringOrMap{String: &query}).Regex(`/resource="([^"]*)"/`).Sort(dashboard.VariableSortDisabled)
}
