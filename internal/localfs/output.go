package localfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/quern/quern/internal/disk"
	"github.com/quern/quern/internal/staging"
	"github.com/quern/quern/storage"
)

type output struct {
	tree
	area  staging.Area
	lease *disk.Lease
}

// Output implements [storage.FileSystem].
func (l FileSystem) Output(spec storage.OutputSpec) storage.Output {
	t := tree{l, spec}
	return &output{tree: t, area: staging.Area{OutputSpec: spec, Tree: t, Path: disk.LeasePath(filepath.Dir(spec.Dir), spec.Job)}}
}

func (o *output) Begin(ctx context.Context) (err error) {
	if o.Detached {
		err = o.Disk.MkdirAll(o.area.Path)
	} else {
		o.lease, err = o.Disk.Lease(filepath.Dir(o.Dir), o.Job, 0o777)
	}
	if err == nil {
		err = o.area.Begin(ctx)
	}
	return o.explain(err)
}

func (o *output) Create(ctx context.Context, attempt, name string) (io.WriteCloser, error) {
	file, err := o.area.Create(ctx, attempt, name)
	if errors.Is(err, fs.ErrNotExist) && o.Detached {
		err = fmt.Errorf("%w: does this tracker share that directory with the others?", err)
	}
	return file, o.explain(err)
}

func (o *output) Publish(ctx context.Context, files []storage.Pending) error {
	return o.explain(o.area.Publish(ctx, files))
}

func (o *output) Discard(context.Context) error {
	if o.lease != nil {
		return o.lease.Release()
	}
	if !o.Detached {
		return nil // Begin has failed
	}
	RemoveProbe(o.Dir, o.Job)
	return o.Disk.RemoveAll(o.area.Path)
}

// A tree is the disk as one output's [staging.Tree].
type tree struct {
	FileSystem
	storage.OutputSpec
}

func (t tree) Mkdir(_ context.Context, path string) error { return t.Disk.Mkdir(path, 0o777) }

func (t tree) Rename(_ context.Context, from, to string) error { return t.Disk.Rename(from, to) }

func (t tree) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	file, err := t.Disk.For(ctx).Create(path)
	if err != nil {
		return nil, err
	}
	return &pendingFile{tree: t, file: file}, nil
}

func (t tree) Sync(dir string) error {
	file, err := t.Disk.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (t tree) explain(err error) error {
	if disk.IsFull(err) {
		return fmt.Errorf("the disk of the output %s is full: free some space, or choose another -output (%w)", t.Dir, err)
	}
	return staging.Explain(t.Dir, err)
}

type pendingFile struct {
	tree tree
	file *disk.File
	size int64
}

func (f *pendingFile) Write(p []byte) (int, error) {
	n, err := f.file.WriteAt(p, f.size)
	f.size += int64(n)
	f.file.Retire(f.size)
	return n, f.tree.explain(err)
}

func (f *pendingFile) Close() (err error) {
	if f.tree.Durable && f.size > 0 { // an empty file is only an entry in its directory
		err = f.file.Sync()
	}
	return f.tree.explain(errors.Join(err, f.file.Close()))
}
