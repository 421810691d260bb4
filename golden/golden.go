// Package golden pins numbers, such as gradients or a loss curve, in files
// beside a test, and fails the test when they move.
//
// Numbers are compared within a tolerance, since their last digits differ from
// one processor to the next. To write or renew the files, run
//
//	GOLDIE_UPDATE=1 go test -count=1 ./...
//
// The files are kept by goldie, which registers the test flags -update, -clean
// and -template. A test package that has such a flag itself cannot import this one.
package golden

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/sebdah/goldie/v2"
)

// Settings tunes [Assert]. A nil Settings, or a zero field, means the default.
type Settings struct {
	// A number has moved when |got − want| > Relative·|want| + Absolute. The
	// defaults are 1e-9 and 1e-15; float32 code needs about 1e-4 and 1e-7.
	Relative, Absolute float64
	// Dir is the folder of the files: testdata/golden by default. Keep nothing
	// else in it, as goldie's -clean deletes it whole.
	Dir string
}

// Assert fails the test unless values agree with the file NAME.golden, and
// lists those that moved.
//
// Values may be a number, an nn.Array, a gonum matrix, or any nest of slices,
// arrays, maps and structs of those. Strings and booleans in it must match
// exactly. A NaN or an infinity always fails, and is never written to a file.
func Assert(t testing.TB, name string, values any, s *Settings) {
	t.Helper()
	s = cmp.Or(s, &Settings{})
	allowed := tolerance{cmp.Or(s.Relative, 1e-9), cmp.Or(s.Absolute, 1e-15)}
	if !(min(allowed.relative, allowed.absolute) > 0) || math.IsInf(allowed.relative+allowed.absolute, 0) {
		t.Errorf("golden %s: the tolerance is %v; both parts must be positive numbers", name, allowed)
		return
	}
	if !filepath.IsLocal(name) {
		t.Errorf("golden %q: the name must be that of a file inside the folder of goldens", name)
		return
	}
	got, err := snapshotOf(values)
	if err != nil {
		t.Errorf("golden %s: %v", name, err)
		return
	}
	var moved string
	files := goldie.New(t,
		goldie.WithFixtureDir(cmp.Or(s.Dir, filepath.Join("testdata", "golden"))),
		goldie.WithDiffFn(func(_, _ string) string { return moved }))
	file, text := files.GoldenFileName(t, name), got.text()
	if stored, err := os.ReadFile(file); err == nil { // otherwise goldie reports it
		if moved = allowed.diff(got, string(stored)); moved == "" {
			text = stored // so that an update does not rewrite the last digits
		}
		moved = file + ": " + moved + "\nIf that is meant, run the test again with GOLDIE_UPDATE=1."
	}
	files.Assert(t, name, text)
}
