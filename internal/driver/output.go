package driver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/quern/quern/storage"
)

// checkOutput refuses an output that exists, or that must not be replaced.
func (p *plan) checkOutput(ctx context.Context) (err error) {
	if p.output, err = storage.Locate(ctx, p.Output); err != nil {
		return err
	}
	if p.output.Path == "/" {
		return fmt.Errorf("the output %s is a whole bucket or file system: name a directory in it", p.Output)
	}
	for _, dir := range p.Scratch {
		if strings.Contains(dir, "://") {
			return fmt.Errorf("the scratch directory %s is a URL: give -scratch a directory on the local disk", dir)
		} else if absolute, err := filepath.Abs(dir); err == nil && p.inside(absolute) {
			return fmt.Errorf("the scratch directory %s is inside the output: choose another -scratch", dir)
		}
	}
	info, err := p.output.FileSystem.Stat(ctx, p.output.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return p.checkParents(ctx)
	case err != nil:
		return fmt.Errorf("cannot check the output %s: %w", p.Output, err)
	case info.Kind != storage.Directory:
		return existsError(fmt.Sprintf("the output %s already exists and is not a directory: choose another -output", p.Output))
	case !p.Overwrite:
		if err := p.checkRemains(ctx); err != nil {
			return err
		}
	}
	if victim := p.victim(ctx); victim != "" {
		return fmt.Errorf("-overwrite would delete %s, which is inside the output %s: choose another -output", victim, p.Output)
	}
	return nil
}

// checkParents refuses an output below a file, which an object store would allow and then hide.
func (p *plan) checkParents(ctx context.Context) error {
	for dir := path.Dir(p.output.Path); dir != "/" && p.output.Scheme != "file"; dir = path.Dir(dir) {
		if info, err := p.output.FileSystem.Stat(ctx, dir); err == nil && info.Kind == storage.File {
			return fmt.Errorf("the output %s is below the file %s: choose another -output", p.Output, p.output.At(dir))
		} else if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return nil
}

// checkRemains refuses a directory, unless it is what a crash in a commit has left.
func (p *plan) checkRemains(ctx context.Context) error {
	if store, ok := p.output.FileSystem.(storage.Recoverer); ok {
		vacant, err := store.Recover(ctx, p.output.Path)
		if err != nil {
			return fmt.Errorf("cannot check the output %s: %w", p.Output, err)
		}
		if vacant {
			p.Log.Warn(fmt.Sprintf("an earlier job left the output %s incomplete; this job will replace it", p.Output))
			return nil
		}
	}
	return existsError(fmt.Sprintf("the output %s already exists: choose another -output, or pass -overwrite to delete all that it holds", p.Output))
}

type existsError string

func (e existsError) Error() string { return string(e) }
func (existsError) Unwrap() error   { return fs.ErrExist }

// victim names something that the job needs and that replacing its output would remove.
func (p *plan) victim(ctx context.Context) string {
	if dir, err := os.Getwd(); err == nil && p.inside(dir) {
		return "the working directory"
	}
	for _, file := range p.files {
		if p.inside(file.Path) || p.insideByAnotherName(ctx, file.Path) {
			return "the input " + file.Path
		}
	}
	for _, entry := range p.cache {
		if p.inside(entry.Source.String()) || p.insideByAnotherName(ctx, entry.Source.String()) {
			return "the cache file " + entry.Source.String()
		}
	}
	return ""
}

func (p *plan) inside(name string) bool {
	return strings.HasPrefix(canonical(name)+"/", strings.TrimSuffix(canonical(p.output.String()), "/")+"/")
}

// insideByAnotherName is for a server with several names, as a NameNode has. The same file at the same path gives it away.
func (p *plan) insideByAnotherName(ctx context.Context, name string) bool {
	if p.output.Scheme == "file" || !strings.HasPrefix(name, p.output.Scheme+"://") {
		return false
	}
	where, err := storage.Locate(ctx, name)
	if err != nil || !p.inside(p.output.At(where.Path).String()) {
		return false
	}
	named, err := where.FileSystem.Stat(ctx, where.Path)
	held, heldErr := p.output.FileSystem.Stat(ctx, where.Path)
	return err == nil && heldErr == nil && named.Size == held.Size && named.Modified.Equal(held.Modified)
}

// canonical is the same for all the names of one place.
func canonical(name string) string {
	if rest, ok := strings.CutPrefix(name, "s3a://"); ok {
		return "s3://" + rest
	}
	return physical(name)
}

// physical follows the links in a local path.
func physical(name string) string {
	if path.IsAbs(name) {
		if target, err := filepath.EvalSymlinks(name); err == nil {
			return filepath.ToSlash(target)
		}
	}
	return name
}
