package testenv

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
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

	// Server is the API server's process.
	Server *Process

	t      testing.TB
	client *http.Client
	args   []string
}

// StartKube returns once the API server is ready.
func StartKube(t testing.TB) *Kube {
	t.Helper()
	store, peer := "http://"+Address(t), "http://"+Address(t)
	Start(t, Program(t, "etcd"), "--data-dir", t.TempDir(), "--initial-cluster", "default="+peer,
		"--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
	).WaitListening(strings.TrimPrefix(store, "http://"))

	address, certificate := Address(t), NewCertificate(t)
	k := &Kube{t: t, URL: "https://" + address, Token: rand.Text(), Roots: certificate.Pool, CAFile: certificate.CertFile, client: &http.Client{
		Timeout:   Patience,
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: certificate.Pool}},
	}}
	t.Cleanup(k.client.CloseIdleConnections)
	k.Config = k.configWith(k.Token)
	k.args = []string{
		// Services get loopback addresses, on which a test can listen.
		"--etcd-servers", store, "--service-cluster-ip-range", "127.0.16.0/20", "--authorization-mode", "RBAC",
		"--bind-address", "127.0.0.1", "--secure-port", Port(address),
		"--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
		"--tls-cert-file", certificate.CertFile, "--tls-private-key-file", certificate.KeyFile,
		"--token-auth-file", WriteFile(t, "tokens.csv", k.Token+",admin,admin,system:masters\n"),
		"--anonymous-auth=false", "--service-account-issuer", k.URL,
		"--service-account-key-file", certificate.CertFile, "--service-account-signing-key-file", certificate.KeyFile,
		// No controller makes the default service accounts.
		"--disable-admission-plugins", "ServiceAccount",
	}
	k.StartServer()
	return k
}

// StartServer starts the API server, or starts it again, and returns once it is ready.
func (k *Kube) StartServer() {
	k.t.Helper()
	k.Server = Start(k.t, Program(k.t, "kube-apiserver"), k.args...)
	k.Server.WaitUntil(func() error {
		_, err := k.Request(http.MethodGet, "/readyz", "")
		return err
	})
}

func (k *Kube) configWith(token string) string {
	return WriteFile(k.t, "kubeconfig", fmt.Sprintf(kubeconfig, k.URL, k.CAFile, token))
}

// ConfigOf returns the path of a kubeconfig file for a service account.
func (k *Kube) ConfigOf(namespace, account string) string {
	k.t.Helper()
	var granted struct{ Status struct{ Token string } }
	check(k.t, json.Unmarshal(k.Must(http.MethodPost, "/api/v1/namespaces/"+namespace+"/serviceaccounts/"+account+"/token", "{}"), &granted))
	return k.configWith(granted.Status.Token)
}

// Must is [Kube.Request] for a request that must succeed.
func (k *Kube) Must(method, path, body string) []byte {
	k.t.Helper()
	answer, err := k.Request(method, path, body)
	check(k.t, err)
	return answer
}

// Request calls the API with a body in YAML or JSON, or with a merge patch, and returns the answer of a success.
func (k *Kube) Request(method, path, body string) ([]byte, error) {
	request, err := http.NewRequest(method, k.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+k.Token)
	if request.Header.Set("Content-Type", "application/yaml"); method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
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
