package quern_test

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/format"
	"github.com/quern/quern/querntest"
)

var side = quern.Identity(format.KeyValues())

func show(key string, left, right *string) string {
	text := func(s *string) string {
		if s == nil {
			return "null"
		}
		return *s
	}
	return key + " " + text(left) + " " + text(right)
}

var joins = map[string]quern.Runnable{
	"inner": quern.InnerJoin("inner", side, side, format.Text[string](), func(_ *quern.Task, k, l, r string, emit func(string)) error {
		emit(show(k, &l, &r))
		return nil
	}),
	"left": quern.LeftJoin("left", side, side, format.Text[string](), func(_ *quern.Task, k, l string, r *string, emit func(string)) error {
		emit(show(k, &l, r))
		return nil
	}),
	"outer": quern.OuterJoin("outer", side, side, format.Text[string](), func(_ *quern.Task, k string, l, r *string, emit func(string)) error {
		emit(show(k, l, r))
		return nil
	}),
}

func nestedLoops(kind string, lefts, rights [][2]string) (rows []string) {
	for _, l := range lefts {
		before := len(rows)
		for _, r := range rights {
			if l[0] == r[0] {
				rows = append(rows, show(l[0], &l[1], &r[1]))
			}
		}
		if len(rows) == before && kind != "inner" {
			rows = append(rows, show(l[0], &l[1], nil))
		}
	}
	for _, r := range rights {
		if kind == "outer" && !slices.ContainsFunc(lefts, func(l [2]string) bool { return l[0] == r[0] }) {
			rows = append(rows, show(r[0], nil, &r[1]))
		}
	}
	slices.SortStableFunc(rows, func(a, b string) int { return strings.Compare(strings.Fields(a)[0], strings.Fields(b)[0]) })
	return rows
}

func TestJoinsMatchNestedLoops(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var tables [2][][2]string
	for i := range 400 {
		tables[i%2] = append(tables[i%2], [2]string{fmt.Sprint(r.IntN(150)), fmt.Sprint("v", i)})
	}
	// Two keys whose right sides outgrow the memory: one with matches and one without.
	for i := range 1500 {
		tables[1] = append(tables[1], [2]string{[]string{"huge", "lonely"}[i%2], fmt.Sprintf("%01000d", i)})
	}
	tables[0] = append(tables[0], [2]string{"huge", "x"}, [2]string{"huge", "y"})
	var inputs [2]string
	for i, table := range tables {
		var text strings.Builder
		for _, row := range table {
			text.WriteString(row[0] + "\t" + row[1] + "\n")
		}
		inputs[i] = text.String()
	}
	for kind, job := range joins {
		wantLines(t, querntest.Try(t, job, quern.Config{Memory: 4 << 20}, inputs[:]...), nestedLoops(kind, tables[0], tables[1])...)
	}
}

func TestALookupIsLoadedOnceAndItsFaultsNameItsFile(t *testing.T) {
	var loads atomic.Int64
	table := quern.NewLookup("codes", format.KeyValues(), func(pairs iter.Seq[quern.Pair[string, string]]) (map[string]string, error) {
		loads.Add(1)
		names := map[string]string{}
		for pair := range pairs {
			if pair.Value == "" {
				return nil, errors.New("no name")
			}
			names[pair.Key] = pair.Value
		}
		return names, nil
	})
	job := quern.Job[quern.None, quern.None]{Name: "lookup", Map: quern.MapTo(quern.Lines(), format.Text[string](),
		func(t *quern.Task, line quern.Line, emit func(string)) error {
			emit(table.Get(t)[line.Text])
			return nil
		})}
	config := with("mapreduce.job.maps=3")
	wantError(t, querntest.Try(t, job, config, "it").Err, `no cache file "codes"`, "-files PATH#codes")

	config.Files = []string{writeFile(t, t.TempDir(), "codes.tsv", "")}
	wantError(t, querntest.Try(t, job, config, "it").Err, `no cache file "codes"`, `it has "codes.tsv"`)

	loads.Store(0)
	config.Files = []string{writeFile(t, t.TempDir(), "countries.txt", "it\tItaly\nfr\tFrance") + "#codes"}
	got := querntest.Try(t, job, config, "it\nfr\nit\n")
	wantLines(t, got, "Italy", "France", "Italy")
	if loads.Load() != 1 || got.Counters.Get("TaskCounter", "MAP_INPUT_RECORDS") != 3 {
		t.Errorf("%d loads, and %v", loads.Load(), got.Counters)
	}

	config.Files, config.BadRecords = []string{writeFile(t, t.TempDir(), "codes", "it\tItaly\nfr")}, "100%"
	wantError(t, querntest.Try(t, job, config, "it").Err, "no name", "codes, at byte 9")
	config.Files = append(config.Files, config.Files[0])
	wantError(t, querntest.Try(t, job, config, "it").Err, "both named codes")
}
