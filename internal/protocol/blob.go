package protocol

import (
	"encoding/hex"
	"io"

	"golang.org/x/crypto/blake2b"
)

// BlobName reads content to its end, and returns its BLAKE2b-256 and size. A new binary is
// hashed three times before its first task, and SHA-256 is slow without instructions for it.
func BlobName(content io.Reader) (name string, size int64, err error) {
	hash, _ := blake2b.New256(nil) // only a key can be wrong
	size, err = io.Copy(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), size, err
}
