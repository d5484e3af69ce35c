package jobtracker

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/quern/quern/internal/protocol"
	"github.com/quern/quern/internal/rpc"
)

// blobLife is how long a binary or cache file outlasts its last job, so that the next need not upload it.
const blobLife = 24 * time.Hour

// blobs is a directory of files that are named by a hash of their content.
type blobs string

func (b blobs) path(blob string) string { return filepath.Join(string(b), blob) }

// touch reports whether a blob is there, and keeps it from the sweep.
func (b blobs) touch(blob string) bool {
	return rpc.Valid("blob", blob) && os.Chtimes(b.path(blob), time.Time{}, time.Now()) == nil
}

// get answers HEAD too, by which a client asks whether to upload.
func (b blobs) get(w http.ResponseWriter, r *http.Request) error {
	blob := r.PathValue("blob")
	if !b.touch(blob) {
		return rpc.Errorf(http.StatusNotFound, "there is no blob %s", blob)
	}
	http.ServeFile(w, r, b.path(blob))
	return nil
}

func (b blobs) put(_ http.ResponseWriter, r *http.Request) error {
	draft, err := os.CreateTemp(string(b), "upload")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // gone if all went well
	blob, _, err := protocol.BlobName(io.TeeReader(r.Body, draft))
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if blob != r.PathValue("blob") {
		return rpc.Errorf(http.StatusBadRequest, "the upload does not match its hash: did the file change meanwhile?")
	}
	if err := os.Rename(draft.Name(), b.path(blob)); err != nil {
		return err
	}
	dir, err := os.Open(string(b))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (b blobs) sweep(used map[string]bool) error {
	entries, err := os.ReadDir(string(b))
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && !used[entry.Name()] && time.Since(info.ModTime()) > blobLife {
			err = errors.Join(err, os.Remove(b.path(entry.Name())))
		}
	}
	return err
}
