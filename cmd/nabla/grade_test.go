package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestGradeCarriesOnAfterBeingKilled(t *testing.T) {
	t.Parallel()
	needNumPy(t)
	right, err := os.ReadFile("../../testdata/submissions/lecture.py")
	if err != nil {
		t.Fatal(err)
	}
	in, out := t.TempDir(), t.TempDir()
	handIn := func(student, text string) {
		if err := os.WriteFile(filepath.Join(in, student+".py"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	grading := func() *exec.Cmd {
		cmd := exec.Command("nabla", "grade", in, "--assignment", "lecture", "--out", out, "--jobs", "1")
		cmd.Env = append(os.Environ(), "TMPDIR="+t.TempDir()) // a killed run leaves its scratch folder
		return cmd
	}
	handIn("ann", string(right))
	handIn("bob", fmt.Sprintf("%s\ndef сигмоїда(z):\n    __import__('time').sleep(60)\n", right)) // holds the run open

	killed := grading()
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(5 * time.Millisecond) {
		if stored, _ := filepath.Glob(filepath.Join(out, "records", "*.json")); len(stored) > 1 {
			break
		}
	}
	if err := killed.Process.Kill(); err != nil || killed.Wait() == nil {
		t.Fatal("the run was over before it could be killed")
	}

	handIn("bob", "")
	printed, err := grading().CombinedOutput()
	if err != nil || !strings.Contains(string(printed), "Unchanged since the last run: 1 of 2") {
		t.Fatalf("%v\n%s", err, printed)
	}
	if grades, _ := os.ReadFile(filepath.Join(out, "grades.csv")); !regexp.MustCompile(`\nann,1,1,pass,.*\nbob,0,1,error,`).Match(grades) {
		t.Errorf("the grades are\n%s", grades)
	}
}
