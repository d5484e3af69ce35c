package quern_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"iter"
	"strings"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/querntest"
)

var errUnlucky = errors.New("unlucky")

func refuseThirteen(_ *quern.Task, line quern.Line, emit func(string, int)) error {
	switch line.Text {
	case "13":
		return errUnlucky
	case "panic":
		explode(nil)
	}
	emit(line.Text, 1)
	return nil
}

func explode(m map[int]int) { m[0]++ }

func TestAMappersFailureNamesItsRecord(t *testing.T) {
	job := quern.Job[string, int]{Name: "test", Map: quern.Map(quern.Lines(), refuseThirteen)}
	err := querntest.Try(t, job, with("mapreduce.job.maps=4"), "ok", numberLines(20)).Err
	wantError(t, err, "unlucky", "input1, at byte 29", `record: "13"`, "refuseThirteen", "errors_test.go:", "-bad-records")
	if e, ok := errors.AsType[*quern.TaskError](err); !ok || e.Offset != 29 || !errors.Is(err, errUnlucky) {
		t.Errorf("got %#v", err)
	}

	err = querntest.Try(t, job, quern.Config{}, "a\r\npanic\r\n").Err
	wantError(t, err, "panic: assignment to entry in nil map", "at byte 3", `"panic"`, ".explode (", ".refuseThirteen (")
	if strings.Contains(err.Error(), "internal/") {
		t.Errorf("the stack shows the engine:\n%v", err)
	}
}

func TestAFailureAfterTheMapperNamesItsKey(t *testing.T) {
	fail := func(_ *quern.Task, key string, _ iter.Seq[int], _ func(string, int)) error {
		if key == "b" {
			return errUnlucky
		}
		return nil
	}
	reducing, combining, folding := wordCount, wordCount, wordCount
	reducing.Reduce = quern.Reduce(fail)
	combining.Fold, combining.Combine = nil, fail
	folding.Fold = func(int, int) int { panic(errUnlucky) }
	for _, job := range []quern.Runnable{reducing, combining, folding} {
		err := querntest.Try(t, job, quern.Config{}, "a b c b\n"+numberLines(200)).Err
		wantError(t, err, "unlucky", `key:    "b"`, "errors_test.go:")
		if e, _ := errors.AsType[*quern.TaskError](err); e == nil || e.File != "" {
			t.Errorf("an innocent record is named: %v", err)
		}
	}
}

func TestMisuseGetsAClearError(t *testing.T) {
	reducing := func(fn func(iter.Seq[int])) quern.Runnable {
		job := wordCount
		job.Reduce = quern.Reduce(func(_ *quern.Task, _ string, values iter.Seq[int], _ func(string, int)) error {
			fn(values)
			return nil
		})
		return job
	}
	edit := func(change func(*quern.Job[string, int])) quern.Runnable {
		job := wordCount
		change(&job)
		return job
	}
	drain := func(values iter.Seq[int]) { values(func(int) bool { return true }) }
	var earlier iter.Seq[int]
	type event struct{ Done chan bool }
	for want, job := range map[string]quern.Runnable{
		"ranged over twice": reducing(func(values iter.Seq[int]) { drain(values); drain(values) }),
		"values of a key": reducing(func(values iter.Seq[int]) {
			defer func() { _ = recover() }() // which must not turn the failure into success
			drain(values)
			drain(values)
		}),
		"values of an earlier key": reducing(func(values iter.Seq[int]) {
			if earlier != nil {
				drain(earlier)
			}
			earlier = values
		}),
		`the combiner emitted another key, "A"`: edit(func(j *quern.Job[string, int]) {
			j.Fold, j.Combine = nil, func(t *quern.Task, key string, values iter.Seq[int], emit func(string, int)) error {
				return sum(t, strings.ToUpper(key), values, emit)
			}
		}),
		"Partition returned 1":          edit(func(j *quern.Job[string, int]) { j.Partition = func(_ string, _, n int) int { return n } }),
		"both Fold and Combine":         edit(func(j *quern.Job[string, int]) { j.Combine = sum }),
		"map-only job cannot":           edit(func(j *quern.Job[string, int]) { j.MapOnly = true }),
		"no Name":                       edit(func(j *quern.Job[string, int]) { j.Name = "" }),
		"no Map":                        quern.Job[int, int]{Name: "empty"},
		"takes 2 inputs":                edit(func(j *quern.Job[string, int]) { j.Map = quern.PerInput(j.Map, j.Map) }),
		"event.Done has type chan bool": mapping(func(*quern.Task, string, func(string, event)) error { panic("a task started") }),
		"cannot be written as text": edit(func(j *quern.Job[string, int]) {
			j.Map = quern.Map(quern.Lines(), func(*quern.Task, quern.Line, func(string, int)) error { panic("a task started") })
			j.Reduce = quern.Reduce(func(*quern.Task, string, iter.Seq[int], func(string, event)) error { return nil })
		}),
	} {
		wantError(t, querntest.Try(t, job, quern.Config{}, "a b").Err, want)
	}
}

func TestLimitsNameTheirSetting(t *testing.T) {
	const eighth = 1 << 20
	small := quern.Config{Memory: 8 * eighth}
	longest := strings.Repeat("x", eighth)
	length := mapping(func(_ *quern.Task, text string, emit func(int, quern.None)) error {
		emit(len(text), quern.None{})
		return nil
	})
	wantLines(t, querntest.Try(t, length, small, "a\n"+longest+"\r\n"), "1", "1048576")
	wantError(t, querntest.Try(t, length, small, "a\n"+longest+"x\n").Err, "at byte 2", "1.0 MiB", "-memory", `record: "xxx`)
	wantLines(t, querntest.Try(t, wordCount, small, longest[10:]+"\nb\n"+longest[10:]), "b\t1", longest[10:]+"\t2")

	emitting := mapping(func(_ *quern.Task, text string, emit func(string, string)) error {
		emit(text, longest)
		return nil
	})
	wantError(t, querntest.Try(t, emitting, small, "a").Err, "-memory", `record: "a"`)

	counting := mapping(func(t *quern.Task, text string, _ func(int, int)) error {
		t.Count("lines", text, 1)
		return nil
	})
	for _, maps := range []string{"mapred.map.tasks=1", "mapred.map.tasks=4"} {
		wantLines(t, querntest.Try(t, counting, with(maps), numberLines(10_000)))
		wantError(t, querntest.Try(t, counting, with(maps), numberLines(10_001)).Err, "10000 distinct counters", "mapreduce.job.counters.max")
	}
}

func TestMissingAndEmptyInput(t *testing.T) {
	dir := t.TempDir()
	wantError(t, querntest.Try(t, wordCount, quern.Config{Inputs: []string{dir + "/gone"}}).Err, "/gone does not exist")
	for _, name := range []string{"/gone", "/*.gone"} {
		if err := querntest.Try(t, wordCount, quern.Config{Inputs: []string{dir + name}}).Err; !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v does not match fs.ErrNotExist", name, err)
		}
	}
	config := with()
	config.Inputs = []string{dir}
	wantError(t, querntest.Try(t, wordCount, config).Err, "no files", "quern.input.allow.empty")
	config.Properties["quern.input.allow.empty"] = "true"
	for _, got := range []querntest.Result{querntest.Try(t, wordCount, config), querntest.Run(t, wordCount, "")} {
		if part, ok := got.Files["part-r-00000"]; !ok || part != "" {
			t.Errorf("got %+v, want one empty part", got)
		}
	}
}

func TestGzipFilesJoinedAndCutShort(t *testing.T) {
	var joined bytes.Buffer
	for _, text := range []string{"a b\n", "b c\n"} {
		w := gzip.NewWriter(&joined)
		if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	writeFile(t, dir, "good.gz", joined.String())
	wantLines(t, querntest.Try(t, wordCount, quern.Config{Inputs: []string{dir}}), "a\t1", "b\t2", "c\t1")
	writeFile(t, dir, "short.gz", joined.String()[:joined.Len()-3])
	wantError(t, querntest.Try(t, wordCount, quern.Config{Inputs: []string{dir}, BadRecords: "100%"}).Err, "short.gz", "cut short")
}

func TestEmitFromTwoGoroutinesIsNamed(t *testing.T) {
	inside, done := make(chan struct{}), make(chan struct{})
	job := mapping(func(_ *quern.Task, text string, emit func(string, int)) error {
		go func() {
			<-inside
			emit(text, 2)
			close(done)
		}()
		emit(text, 1)
		return nil
	})
	job.Partition = func(string, int, int) int { // holds the first emit until the second has been called
		close(inside)
		<-done
		return 0
	}
	wantError(t, querntest.Try(t, job, quern.Config{}, "a").Err, "emit was called from several goroutines")
}
