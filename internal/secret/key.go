// Package secret turns credentials into keyed hashes, so that a copy knows a caller by its token and no
// stored file holds one, and takes personal data out of events. It also parses HTTP messages, so that recorded and live requests are read alike.
package secret

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"holdout/internal/workspace"
	"holdout/schemas"
)

// Variable is the environment variable that holds the key, in place of the workspace's key file.
const Variable = "HOLDOUT_SECRET_KEY"

const (
	keyFile    = "secret.key"
	stateFile  = "secrets.json"
	minKey     = 16
	hashDigits = 32
)

// Key hashes credentials, and remembers by their hashes those it has been taught. It is safe for concurrent use.
type Key struct {
	material []byte
	fresh    bool // made up by Load, and not yet in a file
	used     atomic.Bool
	personal *Personal
	macs     sync.Pool

	mu      sync.RWMutex
	known   map[string]int // hash to the length of its secret
	lengths map[int]bool
	saved   bool
}

type state struct {
	Fingerprint string         `json:"fingerprint"`
	Known       map[string]int `json:"known"`
	Personal    *personalState `json:"personal,omitempty"`
}

// Load gives the workspace's key: from the environment, else from its key file, else a new one that
// lasts only if it is saved. It writes nothing, and refuses a key that isn't the one the log was made with.
func Load(w *workspace.Workspace) (*Key, error) {
	var stored state
	data, err := readIfThere(w.Path(stateFile))
	if err == nil && data != nil {
		err = json.Unmarshal(data, &stored)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", w.Path(stateFile), err)
	}
	text, from := strings.TrimSpace(os.Getenv(Variable)), Variable
	if text == "" {
		if data, err = readIfThere(w.Path(keyFile)); err != nil {
			return nil, fmt.Errorf("read the secret key: %w", err)
		}
		text, from = strings.TrimSpace(string(data)), w.Path(keyFile)
	}
	k := &Key{material: []byte(cmp.Or(text, rand.Text()+rand.Text())), fresh: text == "", known: map[string]int{}, lengths: map[int]bool{}}
	if len(k.material) < minKey {
		return nil, &schemas.InputError{File: from, Cause: fmt.Sprintf("the secret key is shorter than %d characters", minKey), Advice: "make one with: openssl rand -hex 32"}
	}
	if k.saved = stored.Fingerprint != ""; k.saved && stored.Fingerprint != k.Fingerprint() {
		cause := "this is not the secret key that hashed the workspace's credentials"
		if k.fresh {
			cause = "the secret key that hashed the workspace's credentials is missing"
		}
		return nil, &schemas.InputError{File: from, Cause: cause, Advice: fmt.Sprintf("put that key in %s or in %s", Variable, w.Path(keyFile))}
	}
	for hashed, length := range stored.Known {
		k.known[hashed], k.lengths[length] = length, true
	}
	k.personal = newPersonal(k, stored.Personal)
	return k, nil
}

// changed notes that there is something new to save.
func (k *Key) changed() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.saved = false
	k.used.Store(true)
}

func readIfThere(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (k *Key) mac(purpose, text string) []byte {
	mac, reused := k.macs.Get().(hash.Hash)
	if !reused {
		mac = hmac.New(sha256.New, k.material)
	}
	defer k.macs.Put(mac)
	mac.Reset()
	_, _ = io.WriteString(mac, purpose+"\x00"+text)
	return mac.Sum(nil)
}

func (k *Key) sum(purpose, text string) string {
	return hex.EncodeToString(k.mac(purpose, text))[:hashDigits]
}

// Hash gives what stands for a secret. A hash stands for itself, so that a client can use a token that
// the copy showed it.
func (k *Key) Hash(secret string) string {
	if isHash(secret) {
		return secret
	}
	k.used.Store(true)
	return schemas.SecretPrefix + k.sum("secret", secret)
}

func isHash(text string) bool {
	digits, ok := strings.CutPrefix(text, schemas.SecretPrefix)
	return ok && len(digits) == hashDigits && strings.Trim(digits, "0123456789abcdef") == ""
}

// Fingerprint tells keys apart without giving them away.
func (k *Key) Fingerprint() string { return k.sum("fingerprint", "")[:16] }

// Used reports whether the key has hashed anything since it was loaded.
func (k *Key) Used() bool { return k.used.Load() }

// Save stores what the key has learned, and the key itself if it is new and has been used. The caller
// holds the workspace's lock, saves before it commits hashes, and calls undo if the commit fails.
func (k *Key) Save(w *workspace.Workspace) (undo func(), err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.saved || !k.Used() {
		return func() {}, nil
	}
	before, err := readIfThere(w.Path(stateFile))
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(state{k.Fingerprint(), k.known, k.personal.state()})
	if err != nil {
		return nil, err
	}
	fresh := k.fresh
	restore := func() { // what it fails to take back does no harm: a key, and hashes
		k.fresh, k.saved = fresh, false
		if before != nil {
			_ = writePrivate(w.Path(stateFile), before)
		} else if err := os.Remove(w.Path(stateFile)); fresh && (err == nil || errors.Is(err, fs.ErrNotExist)) {
			_ = os.Remove(w.Path(keyFile))
		}
	}
	if fresh {
		err = writePrivate(w.Path(keyFile), k.material)
	}
	if err == nil {
		err = writePrivate(w.Path(stateFile), after)
	}
	if err != nil {
		restore()
		return nil, err
	}
	k.fresh, k.saved = false, true
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		restore()
	}, nil
}

func writePrivate(path string, data []byte) error {
	return workspace.WritePrivate(path, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}
