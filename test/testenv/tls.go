package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// Certificate is self-signed for 127.0.0.1 and localhost, and serves as its own
// authority, for a server or a client.
type Certificate struct {
	CertFile, KeyFile string
	// Pool trusts this certificate alone.
	Pool *x509.CertPool
}

// NewCertificate makes a certificate and writes it in PEM form.
func NewCertificate(t testing.TB) Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "localhost"},
		DNSNames:              []string{"localhost"},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(time.Hour),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(certPEM)
	return Certificate{
		CertFile: WriteFile(t, "cert.pem", string(certPEM)),
		KeyFile:  WriteFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))),
		Pool:     pool,
	}
}

// RedisConfig returns the lines of redis.conf that add a TLS port with this certificate.
func (c Certificate) RedisConfig(address string) []string {
	return []string{
		"tls-port " + Port(address),
		`tls-cert-file "` + c.CertFile + `"`,
		`tls-key-file "` + c.KeyFile + `"`,
		"tls-auth-clients no",
	}
}
