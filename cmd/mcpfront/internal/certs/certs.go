// Package certs makes TLS configurations that follow their files.
package certs

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/netip"
	"slices"
)

// Server names the PEM files of a listener.
type Server struct {
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
	// ClientCA, if set, must have signed a certificate that each client presents.
	ClientCA string `yaml:"client_ca"`
}

// Client names the PEM files for connections to a server. All are optional.
type Client struct {
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
	// CA replaces the system's authorities.
	CA string `yaml:"ca"`
	// ServerName is what the server's certificate must be for, in place of the host dialled.
	ServerName string `yaml:"server_name"`
}

// Config reads the files. It returns nil for a nil Server.
func (s *Server) Config() (*tls.Config, error) {
	if s == nil {
		return nil, nil
	}
	pair, err := watchKeyPair(s.Cert, s.Key)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return pair.get(), nil },
	}
	if s.ClientCA == "" {
		return config, nil
	}
	authorities, err := watchAuthorities(s.ClientCA)
	if err != nil {
		return nil, err
	}
	// ClientCAs cannot change, so the chain is verified here, for resumed sessions too.
	config.ClientAuth = tls.RequireAnyClientCert
	config.VerifyConnection = func(state tls.ConnectionState) error {
		return verifyChain(state.PeerCertificates, authorities.get(), x509.ExtKeyUsageClientAuth)
	}
	return config, nil
}

// Config reads the files. It returns nil for a nil Client. Hosts are those that
// will be dialled: a handshake does not tell which IP address it is for.
func (c *Client) Config(hosts ...string) (*tls.Config, error) {
	if c == nil {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: c.ServerName}
	if c.Cert != "" || c.Key != "" {
		pair, err := watchKeyPair(c.Cert, c.Key)
		if err != nil {
			return nil, err
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair.get(), nil }
	}
	if c.CA == "" {
		return config, nil
	}
	authorities, err := watchAuthorities(c.CA)
	if err != nil {
		return nil, err
	}
	// RootCAs cannot change, so the chain and the name are verified here instead.
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if err := verifyChain(state.PeerCertificates, authorities.get(), x509.ExtKeyUsageServerAuth); err != nil {
			return err
		}
		return verifyName(state.PeerCertificates[0], cmp.Or(c.ServerName, state.ServerName), hosts)
	}
	return config, nil
}

func verifyChain(chain []*x509.Certificate, roots *x509.CertPool, usage x509.ExtKeyUsage) error {
	if len(chain) == 0 {
		return errors.New("the peer sent no certificate")
	}
	intermediates := x509.NewCertPool()
	for _, cert := range chain[1:] {
		intermediates.AddCert(cert)
	}
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates, KeyUsages: []x509.ExtKeyUsage{usage}})
	return err
}

// verifyName checks that leaf is for name or, with no name, for an IP address among hosts.
func verifyName(leaf *x509.Certificate, name string, hosts []string) error {
	if name != "" {
		return leaf.VerifyHostname(name)
	}
	if slices.ContainsFunc(hosts, func(host string) bool {
		_, err := netip.ParseAddr(host)
		return err == nil && leaf.VerifyHostname(host) == nil
	}) {
		return nil
	}
	return errors.New("the certificate is not known to be for the IP address dialled: set server_name to a name that it has")
}
