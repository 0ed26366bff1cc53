// Package seal encrypts and signs the values that leave a frontend and come
// back to any replica: cursors, request state, sessions, and secrets in Redis.
//
// A sealed value is a version byte, a 16-byte salt, and the AES-256-GCM
// encryption of the expiry (8 bytes of Unix milliseconds, or zero) and the
// payload. Its key is the HMAC-SHA-256 of the version, the salt and the binding
// under a secret. Each key is used once, so the nonce is zero.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"time"
)

const (
	version       = 1
	digestVersion = 0x81
	headerSize    = 1 + 16
	expirySize    = 8
	nonceSize     = 12
	minSecret     = 32
)

// The reasons why a value does not open.
var (
	ErrInvalid = errors.New("it was altered, or issued for something else")
	ErrExpired = errors.New("it has expired")
)

var text = base64.RawURLEncoding.Strict()

// Keys are the fleet's secrets. The first seals, and all open.
type Keys struct{ secrets [][]byte }

// NewKeys checks the secrets. With none, it makes one up.
func NewKeys(secrets []string) (*Keys, error) {
	if len(secrets) == 0 {
		secrets = []string{rand.Text() + rand.Text()}
	}
	keys := &Keys{}
	for i, secret := range secrets {
		if len(secret) < minSecret {
			return nil, fmt.Errorf("secret %d has %d bytes and needs %d; make one with: openssl rand -hex 32", i+1, len(secret), minSecret)
		}
		keys.secrets = append(keys.secrets, []byte(secret))
	}
	return keys, nil
}

// Seal seals a payload so that it opens only with the same binding, whose
// first part names its purpose, and only before expires, unless that is zero.
func (k *Keys) Seal(payload []byte, expires time.Time, binding ...string) []byte {
	plain := make([]byte, expirySize, expirySize+len(payload))
	if !expires.IsZero() {
		binary.BigEndian.PutUint64(plain, uint64(expires.UnixMilli()))
	}
	header := make([]byte, headerSize)
	header[0] = version
	_, _ = rand.Read(header[1:]) // It never fails.
	return aead(k.secrets[0], header, binding).Seal(header, make([]byte, nonceSize), append(plain, payload...), nil)
}

// Open returns the payload of a sealed value.
func (k *Keys) Open(sealed []byte, binding ...string) ([]byte, error) {
	if len(sealed) < headerSize || sealed[0] != version {
		return nil, ErrInvalid
	}
	for _, secret := range k.secrets {
		plain, err := aead(secret, sealed[:headerSize], binding).Open(nil, make([]byte, nonceSize), sealed[headerSize:], nil)
		if err != nil {
			continue
		}
		if expires := int64(binary.BigEndian.Uint64(plain)); expires != 0 && time.Now().UnixMilli() >= expires {
			return nil, ErrExpired
		}
		return plain[expirySize:], nil
	}
	return nil, ErrInvalid
}

// SealText is [Keys.Seal] as text that is safe in a URL or a header.
func (k *Keys) SealText(payload []byte, expires time.Time, binding ...string) string {
	return text.EncodeToString(k.Seal(payload, expires, binding...))
}

// OpenText opens what [Keys.SealText] made.
func (k *Keys) OpenText(token string, binding ...string) ([]byte, error) {
	sealed, err := text.DecodeString(token)
	// The decoder skips line breaks.
	if err != nil || text.EncodedLen(len(sealed)) != len(token) {
		return nil, ErrInvalid
	}
	return k.Open(sealed, binding...)
}

// Digest stands for its parts without revealing them.
type Digest [sha256.Size]byte

// Digest returns the digest of parts under the first secret.
func (k *Keys) Digest(parts ...string) Digest {
	return mac(k.secrets[0], []byte{digestVersion}, parts)
}

// Digests returns the digest under every secret. During a rotation, one of
// them is another replica's [Keys.Digest].
func (k *Keys) Digests(parts ...string) []Digest {
	digests := make([]Digest, len(k.secrets))
	for i, secret := range k.secrets {
		digests[i] = mac(secret, []byte{digestVersion}, parts)
	}
	return digests
}

func mac(secret, header []byte, parts []string) (sum Digest) {
	message := append(make([]byte, 0, 256), header...)
	for _, part := range parts {
		message = append(binary.AppendUvarint(message, uint64(len(part))), part...)
	}
	hash := hmac.New(sha256.New, secret)
	hash.Write(message)
	hash.Sum(sum[:0])
	return sum
}

func aead(secret, header []byte, binding []string) cipher.AEAD {
	key := mac(secret, header, binding)
	// Neither fails for a 32-byte key.
	block, _ := aes.NewCipher(key[:])
	gcm, _ := cipher.NewGCM(block)
	return gcm
}
