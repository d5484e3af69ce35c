package quern_test

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/quern/quern"
	"github.com/quern/quern/format"
	"github.com/quern/quern/querntest"
)

func TestWhatAJobIsHandedItMayKeep(t *testing.T) {
	type value struct {
		Text  string
		Bytes []byte
	}
	job := quern.Job[string, value]{
		Name: "keep",
		Map: quern.MapTask(quern.Lines(), func(_ *quern.Task, lines iter.Seq[quern.Line], emit func(string, value)) error {
			var reused []byte
			for _, line := range slices.Collect(lines) {
				reused = append(reused[:0], line.Text...)
				emit("all", value{line.Text, reused})
			}
			return nil
		}),
		Reduce: quern.Reduce(func(_ *quern.Task, _ string, values iter.Seq[value], emit func(string, []byte)) error {
			for _, v := range slices.Collect(values) {
				emit(v.Text, v.Bytes)
			}
			return nil
		}),
	}
	var want []string
	for i := range 100_000 { // more than a chunk, and than a block
		want = append(want, fmt.Sprintf("%d\t%d", i, i))
	}
	wantLines(t, querntest.Run(t, job, numberLines(len(want))), want...)
}

func TestFloatKeysGroupByValue(t *testing.T) {
	job := mapping(func(_ *quern.Task, _ string, emit func(float64, int)) error {
		for _, key := range []float64{math.NaN(), 0, math.Float64frombits(0xfff8000000000123), math.Copysign(0, -1)} {
			emit(key, 1)
		}
		return nil
	})
	job.Fold, job.Reducers = add, 7
	if got := slices.Sorted(slices.Values(querntest.Run(t, job, "x").Lines())); !slices.Equal(got, []string{"0\t2", "NaN\t2"}) {
		t.Errorf("got %q", got)
	}
}

func TestWholeTaskReducerSeesItsKeysInOrder(t *testing.T) {
	job := wordCount
	job.Fold = nil
	job.Reduce = quern.ReduceTask(format.Text[string](), func(_ *quern.Task, keys iter.Seq2[string, iter.Seq[int]], emit func(string)) error {
		emit("set-up")
		defer emit("clean-up")
		for key, values := range keys {
			for range values { // the rest of a key's values are passed over
				emit(key)
				break
			}
			if key == "c" {
				break
			}
		}
		return nil
	})
	wantLines(t, querntest.Run(t, job, "d b a b c a"), "set-up", "a", "b", "c", "clean-up")
}

func TestMapOnlyKeepsInputOrder(t *testing.T) {
	job := quern.Job[string, int]{Name: "only", Map: wordCount.Map, MapOnly: true}
	for _, got := range []querntest.Result{querntest.Run(t, job, "b a b"), querntest.Try(t, wordCount, with("mapred.reduce.tasks=0"), "b a b")} {
		if got.Files["part-m-00000"] != "b\t1\na\t1\nb\t1\n" || len(got.Files) != 1 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestPartitionSeesEachValueBeforeAnyFold(t *testing.T) {
	job := mapping(func(_ *quern.Task, text string, emit func(string, int)) error {
		n, err := strconv.Atoi(text)
		emit("sum", n)
		return err
	})
	job.Fold, job.Reducers, job.Partition = add, 2, func(_ string, n, partitions int) int { return n % partitions }
	wantLines(t, querntest.Check(t, job, "1\n2\n3\n4\n5"), "sum\t6", "sum\t9")
}

func TestEachInputHasItsOwnMapperAndKnowsItsFile(t *testing.T) {
	named := func(tag string) quern.Mapper[string, string] {
		return quern.Map(quern.Lines(), func(t *quern.Task, line quern.Line, emit func(string, string)) error {
			emit(line.Text, tag+" "+filepath.Base(t.InputFile()))
			return nil
		})
	}
	dir := t.TempDir()
	config := quern.Config{Inputs: []string{dir + "/z", writeFile(t, dir, "a", "k")}}
	writeFile(t, dir, "z/2", "k")
	writeFile(t, dir, "z/1", "k")
	job := quern.Job[string, string]{Name: "tagged", Map: quern.PerInput(named("left"), named("right"))}
	wantLines(t, querntest.Try(t, job, config), "k\tleft 1", "k\tleft 2", "k\tright a")
}

func TestOptionsAreCheckedBeforeTheJobStarts(t *testing.T) {
	pause := quern.NewOption("pause", time.Second, "how long").Check(func(d time.Duration) error {
		if d < 0 {
			return errors.New("must not be negative")
		}
		return nil
	})
	label := quern.NewOption("label", "", "what to call it").Required()
	job := mapping(func(t *quern.Task, _ string, emit func(string, time.Duration)) error {
		emit(label.Get(t), pause.Get(t))
		return nil
	})
	var config quern.Config
	wantError(t, querntest.Try(t, job, config, "x").Err, "option label is not in the job's Options")
	job.Options = []quern.AnyOption{pause, label}
	wantError(t, querntest.Try(t, job, config, "x").Err, "-label is required")
	label.Set(&config, "a=b")
	negative := config
	pause.Set(&negative, -time.Minute)
	wantError(t, querntest.Try(t, job, negative, "x").Err, "-pause -1m0s: must not be negative")
	wantLines(t, querntest.Try(t, job, config, "x"), "a=b\t1s")
}

func TestProgressEndsComplete(t *testing.T) {
	var last quern.Progress
	config := with("mapreduce.job.maps=3")
	config.Progress = func(p quern.Progress) { last = p }
	querntest.Try(t, wordCount, config, strings.Repeat("a\n", 30))
	if want := (quern.Progress{Map: 1, Reduce: 1, MapsDone: 3, Maps: 3, ReducersDone: 1, Reducers: 1, InputBytes: 60, Finished: true}); last != want {
		t.Errorf("got %+v", last)
	}
}

func TestSpillsAreMergedOnlyIfAReducerCannotTakeThemAll(t *testing.T) {
	const records = 20_000
	job := mapping(func(_ *quern.Task, text string, emit func(string, int)) error {
		emit(text, 0)
		return nil
	})
	for width, wantOnce := range map[string]bool{"256": true, "4": false} {
		got := querntest.Try(t, job, with("mapreduce.task.io.sort.mb=0.1", "mapreduce.task.io.sort.factor="+width), numberLines(records))
		spilled := got.Counters.Get("org.apache.hadoop.mapreduce.TaskCounter", "SPILLED_RECORDS")
		if got.Err != nil || len(got.Lines()) != records || (spilled == records) != wantOnce {
			t.Errorf("at width %s, %d records were spilled for %d lines; %v", width, spilled, len(got.Lines()), got.Err)
		}
	}
}
