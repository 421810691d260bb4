package gradebook

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nabla/nabla/grade/intake"
)

// Mark is one student's score.
type Mark struct {
	intake.Student
	Score, MaxScore float64
	// Held keeps the score out of the gradebook until the teacher has looked at it.
	Held bool
}

// Filled is a gradebook with the scores in, and the names of all whose cells were left as they were.
type Filled struct {
	Data    []byte
	Entered int
	Left    map[Reason][]string
}

// Reason is why a student has no score entered.
type Reason string

const (
	unmatched Reason = "no row of their own in the gradebook"
	absent    Reason = "no submission"
	held      Reason = "flagged for you to look at"
	excused   Reason = "excused"
)

// Fill enters the marks, scaled to the gradebook's maximum. It changes no other byte.
func (b *Book) Fill(marks []Mark) (Filled, error) {
	f := Filled{Left: map[Reason][]string{}}
	index, rowOf, claims := b.index(), make([]int, len(marks)), map[int]int{}
	for i, m := range marks {
		rows := index["name:"+fold(m.OwnName())]
		if m.Site != "" && m.Site == b.site {
			rows = index["id:"+m.ID]
		}
		if rowOf[i] = -1; len(rows) == 1 {
			rowOf[i] = rows[0]
			claims[rows[0]]++
		}
	}
	numbers := map[int]string{}
	for i, m := range marks {
		switch at := rowOf[i]; {
		case claims[at] != 1:
			f.Left[unmatched] = append(f.Left[unmatched], m.Name)
		case strings.EqualFold(b.rows[at].cell(b.column), "EX"):
			f.Left[excused] = append(f.Left[excused], m.Name)
		case m.Held:
			f.Left[held] = append(f.Left[held], m.Name)
		default:
			numbers[at] = b.scaled(m)
		}
	}
	for i, r := range b.rows {
		if claims[i] == 0 {
			f.Left[absent] = append(f.Left[absent], b.name(r))
		}
	}
	var err error
	f.Entered = len(numbers)
	f.Data, err = b.with(b.column, numbers)
	return f, err
}

// index lists the rows by ID, and by all that a student's file might be named
// after: any cell, an address before its @, or the given name and the surname.
func (b *Book) index() map[string][]int {
	index := map[string][]int{}
	for i, r := range b.rows {
		keys := []string{"id:" + lastDigits(r.cell(b.idColumn))}
		surname, given, _ := strings.Cut(r.cell(0), ",")
		names := []string{given + " " + surname, r.cell(0) + " " + r.cell(1), r.cell(1) + " " + r.cell(0)}
		for column, cell := range r.cells {
			// A short number may be another assignment's grade, unless it is headed as an ID.
			if column != b.column && (!isNumber(cell) || len(lastDigits(cell)) > 3 || column == b.idColumn) {
				login, _, _ := strings.Cut(cell, "@")
				names = append(names, cell, login)
			}
		}
		for _, name := range names {
			keys = append(keys, "name:"+fold(name))
		}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			index[key] = append(index[key], i)
		}
	}
	return index
}

func (b *Book) name(r row) string {
	if name := b.header.column("Student", "Full name", "Name"); name >= 0 {
		return r.cell(name)
	}
	return strings.TrimSpace(r.cell(0) + " " + r.cell(1))
}

func (b *Book) scaled(m Mark) string {
	score := m.Score
	if b.maximum > 0 && m.MaxScore > 0 {
		score *= b.maximum / m.MaxScore
	}
	rounded := math.Round(score*100) / 100
	if rounded > b.maximum && m.Score <= m.MaxScore && b.maximum > 0 {
		rounded = b.maximum // Moodle skips a grade above it
	}
	text := strconv.FormatFloat(rounded, 'f', -1, 64)
	if b.decimalComma {
		return strings.Replace(text, ".", ",", 1)
	}
	return text
}
