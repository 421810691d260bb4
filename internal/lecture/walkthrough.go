package lecture

import (
	_ "embed" // for the walk-through
	"fmt"
	"go/doc/comment"
	"io"
	"math"
	"slices"
	"strings"
	"text/template"

	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/oracle"
)

//go:embed walkthrough.tmpl
var walkthrough string

// Write tells the lecture as text, with its figures in place.
func (l Lecture) Write(w io.Writer) error {
	low, high := l.Board.Frauds()
	return template.Must(template.New("lecture").Funcs(template.FuncMap{
		"f4":        func(v float64) string { return decimals("%.4f", v) },
		"vector":    func(v []float64) string { return decimals("%.4f", v...) },
		"e2":        func(v float64) string { return fmt.Sprintf("%.2e", v) },
		"band":      oracle.Band,
		"agree":     agree,
		"next":      func(i int) int { return i + 1 },
		"wrap":      wrap,
		"gradients": gradientTable,
		"curve":     curve,
	}).Parse(walkthrough)).Execute(w, struct {
		Lecture
		Frauds, Low, High int
	}{l, low + high, low, high})
}

func decimals(format string, values ...float64) string {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = fmt.Sprintf(format, v)
	}
	return strings.Join(words, ", ")
}

// gradientTable sets two gradients side by side, one row of a tensor to a line.
func gradientTable(right, broken []nn.Array) string {
	var table strings.Builder
	for i, a := range right {
		width := a.Shape[len(a.Shape)-1]
		if width == 1 {
			width = len(a.Data)
		}
		for first := 0; first < len(a.Data); first += width {
			name := a.Name
			if width < len(a.Data) {
				name += fmt.Sprint(" row ", first/width+1)
			}
			want, got := a.Data[first:][:width], broken[i].Data[first:][:width]
			other := decimals("% .8f", got...)
			if slices.Equal(got, want) {
				other = " the same"
			}
			fmt.Fprintf(&table, "\n    %-10s %-27s %s", name, decimals("% .8f", want...), other)
		}
	}
	return table.String()
}

// curve writes a run's line of a table: five losses and two accuracies.
func curve(r Run) string {
	var line strings.Builder
	for _, epoch := range []int{0, 100, 500, 1000, Epochs - 1} {
		switch {
		case epoch >= len(r.Losses):
			fmt.Fprintf(&line, "%8s", "-")
		case math.Abs(r.Losses[epoch]) < 100:
			fmt.Fprintf(&line, "%8.4f", r.Losses[epoch])
		default:
			fmt.Fprintf(&line, "%8.0e", r.Losses[epoch])
		}
	}
	if len(r.Losses) == Epochs {
		fmt.Fprintf(&line, "%10.4f%8.4f", r.TrainAccuracy, r.TestAccuracy)
	}
	return line.String()
}

// wrap breaks a paragraph into lines, each indented by so many spaces.
func wrap(indent int, text string) string {
	printer := comment.Printer{TextPrefix: strings.Repeat(" ", indent), TextWidth: 80 - indent}
	return strings.TrimRight(string(printer.Text(new(comment.Parser).Parse(text))), "\n")
}
