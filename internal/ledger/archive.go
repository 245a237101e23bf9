package ledger

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// The archive's two folders.
const (
	ReceiptsFolder    = "receipts/"
	CheckpointsFolder = "checkpoints/"
)

// Errors that concern one object, from an archive that is otherwise working.
var (
	ErrObjectDiffers = errors.New("the archive already holds a different object of that name")
	ErrNoObject      = errors.New("the archive has no such object")
)

// Object is one file in the archive.
type Object struct {
	Name    string
	Content []byte
	// SHA256 is kept as the object's metadata. It reads back empty from a file system that has none.
	SHA256 string
}

// Archive is write-once storage outside the database.
type Archive interface {
	// Put stores objects durably, and returns an error or nil for each. It never
	// replaces one: putting the same content again succeeds and changes nothing.
	Put(ctx context.Context, objects []Object) []error
	Get(ctx context.Context, name string) (Object, error)
	// List yields the names in a folder.
	List(ctx context.Context, folder string) iter.Seq2[string, error]
}

// Receipt is a signed receipt, in the form that `fleetline receipt verify` reads.
type Receipt struct {
	ReceiptRef  `json:"-"`
	Body        wire.Raw `json:"receipt"`
	ContentHash string   `json:"content_hash"`
	Token       string   `json:"token"`
}

// ReceiptObjectName says where a receipt is archived.
func ReceiptObjectName(id string) string { return ReceiptsFolder + id + ".json" }

// Object returns the receipt's file. It depends on the receipt's row alone, so
// that writing it again after a crash or a restore gives the same bytes.
func (r Receipt) Object() (Object, error) { return newObject(ReceiptObjectName(r.ID), r) }

// Object returns the checkpoint's file. Its name is unique to the signature,
// since a restored database reaches the same size again with other entries.
func (c Checkpoint) Object() (Object, error) {
	return newObject(fmt.Sprintf("%s%012d-%.16s.json", CheckpointsFolder, c.Size, signing.SHA256([]byte(c.Token))), c)
}

func newObject(name string, document any) (Object, error) {
	content, err := wire.Marshal(document)
	if err != nil {
		return Object{Name: name}, fmt.Errorf("encode %s: %w", name, err)
	}
	return Object{Name: name, Content: content, SHA256: signing.SHA256(content)}, nil
}
