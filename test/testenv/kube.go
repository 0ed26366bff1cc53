package testenv

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const kubeconfig = `
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
`

// Kube is a kube-apiserver with its etcd. It validates and stores objects, and runs no pods.
type Kube struct {
	// Config is the path of a kubeconfig file for its administrator.
	Config string
	// URL, Token, and Roots or CAFile say the same for a client that reads no such file.
	URL, Token, CAFile string
	Roots              *x509.CertPool

	client *http.Client
}

// StartKube returns once the API server is ready.
func StartKube(t testing.TB) *Kube {
	t.Helper()
	apiserver := Program(t, "kube-apiserver")
	store, peer := "http://"+Address(t), "http://"+Address(t)
	Start(t, Program(t, "etcd"), "--data-dir", t.TempDir(), "--initial-cluster", "default="+peer,
		"--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
	).WaitListening(strings.TrimPrefix(store, "http://"))

	address, certificate := Address(t), NewCertificate(t)
	k := &Kube{URL: "https://" + address, Token: rand.Text(), Roots: certificate.Pool, CAFile: certificate.CertFile, client: &http.Client{
		Timeout:   Patience,
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: certificate.Pool}},
	}}
	t.Cleanup(k.client.CloseIdleConnections)
	k.Config = WriteFile(t, "kubeconfig", fmt.Sprintf(kubeconfig, k.URL, certificate.CertFile, k.Token))
	Start(t, apiserver, "--etcd-servers", store, "--service-cluster-ip-range", "10.96.0.0/24",
		"--bind-address", "127.0.0.1", "--secure-port", Port(address),
		"--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
		"--tls-cert-file", certificate.CertFile, "--tls-private-key-file", certificate.KeyFile,
		"--token-auth-file", WriteFile(t, "tokens.csv", k.Token+",admin,admin,system:masters\n"),
		"--anonymous-auth=false", "--service-account-issuer", k.URL,
		"--service-account-key-file", certificate.CertFile, "--service-account-signing-key-file", certificate.KeyFile,
		// No controller makes the default service accounts.
		"--disable-admission-plugins", "ServiceAccount",
	).WaitUntil(func() error {
		_, err := k.Request(http.MethodGet, "/readyz", "")
		return err
	})
	return k
}

// Request calls the API with a body in YAML or JSON, and returns the answer of a success.
func (k *Kube) Request(method, path, body string) ([]byte, error) {
	request, err := http.NewRequest(method, k.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+k.Token)
	request.Header.Set("Content-Type", "application/yaml")
	response, err := k.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return answer, err
}

// Helm returns a helm command that knows of no cluster but that of the
// kubeconfig file, whatever the developer's environment says.
func Helm(t testing.TB, kubeconfig string, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.Command(Program(t, "helm"), args...)
	home := t.TempDir()
	command.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "HELM_") || strings.HasPrefix(variable, "KUBE")
	}), "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+home, "HELM_CACHE_HOME="+home, "HELM_CONFIG_HOME="+home, "HELM_DATA_HOME="+home)
	return command
}
