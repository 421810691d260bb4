//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkCheck runs the whole command on a notebook, with no flags. Its goals
// are at most 2.5 "starts", the time in units of a bare `python3 -c "import
// numpy"`, for a right notebook, and a second for a wrong one.
func BenchmarkCheck(b *testing.B) {
	sample, err := os.ReadFile("../../testdata/submissions/homework.ipynb")
	if err != nil {
		b.Fatal(err)
	}
	homework := string(sample)
	// The notebook as it is after the first of its three levels.
	level1 := homework[:strings.LastIndex(homework[:strings.Index(homework, "## Рівень 2")], "},")] + `}], "nbformat": 4}`
	image := `"outputs": [{"data": {"image/png": "` + strings.Repeat("iVBO", 50<<20/4) + `"}}]`
	for _, c := range []struct {
		name, text string
		exit       int
	}{
		{"right", level1, 0},
		{"wrong", strings.Replace(level1, " * (1 - A1**2)", "", 1), 1},
		{"unknown-bug", strings.Replace(level1, "/ len(X)", "/ (len(X) + 1)", 1), 1},
		{"three-levels", homework, 0},
		{"50-MB", strings.Replace(level1, `"outputs": []`, image, 1), 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "hw.ipynb")
			if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
				b.Fatal(err)
			}
			bare, _ := bareStart(b)
			for b.Loop() {
				check := exec.Command("nabla", "check", path)
				if output, _ := check.CombinedOutput(); check.ProcessState.ExitCode() != c.exit {
					b.Fatalf("%s", output)
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/bare.Seconds(), "starts")
			b.ReportMetric(1000*bare.Seconds(), "ms/start")
		})
	}
}
