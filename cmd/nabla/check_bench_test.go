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
	cut := strings.LastIndex(homework[:strings.Index(homework, "## Рівень 2")], "},\n  {")
	level1 := homework[:cut] + `}], "nbformat": 4}`
	image := `"outputs": [{"data": {"image/png": "` + strings.Repeat("iVBO", 50<<20/4) + `"}}]`
	for _, c := range []struct {
		name, text, verdict string
	}{
		{"right", level1, "PASS"},
		{"wrong", strings.Replace(level1, " * (1 - A1**2)", "", 1), "FAIL"},
		{"unknown-bug", strings.Replace(level1, "/ len(X)", "/ (len(X) + 1)", 1), "FAIL"},
		{"three-levels", homework, "PASS"},
		{"50-MB", strings.Replace(level1, `"outputs": []`, image, 1), "PASS"},
	} {
		b.Run(c.name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "hw.ipynb")
			if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
				b.Fatal(err)
			}
			bare, _ := bareStart(b)
			for b.Loop() {
				if output, _ := exec.Command("nabla", "check", path).CombinedOutput(); !strings.HasPrefix(string(output), c.verdict) {
					b.Fatalf("%s", output)
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/bare.Seconds(), "starts")
			b.ReportMetric(1000*bare.Seconds(), "ms/start")
		})
	}
}
