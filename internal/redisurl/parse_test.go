package redisurl

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestURLNamesItsServers(t *testing.T) {
	for url, want := range map[string]string{
		"redis://cache":                          "[cache:6379] master= db=0 : sentinel=: 2s",
		"REDIS://:p%2Fw@[::1]:7000/3/\r\n":       "[[::1]:7000] master= db=3 :p/w sentinel=: 2s",
		"rediss://app:p@w@cache?timeout=5s":      "[cache:6379] master= db=0 app:p@w sentinel=: 5s",
		"redis+cluster://app:pw@a:7000,b,[::1]/": "[a:7000 b:6379 [::1]:6379] master= db=0 app:pw sentinel=: 2s",
		"redis+sentinel://app:pw@a,b:5000/main/2?sentinel_username=s&sentinel_password=x+y": "" +
			"[a:26379 b:5000] master=main db=2 app:pw sentinel=s:x+y 2s",
	} {
		target, err := parse(url)
		if err != nil {
			t.Errorf("%q: %v", url, err)
			continue
		}
		o := target.options
		got := fmt.Sprintf("%v master=%s db=%d %s:%s sentinel=%s:%s %v",
			o.Addrs, o.MasterName, o.DB, o.Username, o.Password, o.SentinelUsername, o.SentinelPassword, o.ReadTimeout)
		if got != want {
			t.Errorf("%q:\n got %s\nwant %s", url, got, want)
		}
	}
}

func TestBadURLIsExplainedWithoutItsPassword(t *testing.T) {
	for url, want := range map[string]error{
		"":                                 errScheme,
		"cache:6379":                       errScheme,
		"http://:hunter2@cache":            errScheme,
		"redis://:hunter2/x@cache":         errEscape,
		"redis://:x#hunter2@cache":         errEscape,
		"redis://:%hunter2@cache":          errEscape,
		"redis://app:hunter2":              errHost,
		"redis://:hunter2@":                errHost,
		"redis://:hunter2@cache:70000":     errHost,
		"redis://:hunter2@a,b":             errHosts,
		"redis://cache/hunter2":            errDatabase,
		"redis://cache?password=hunter2":   errOption,
		"redis://cache?timeout=hunter2":    errTimeout,
		"redis+cluster://:hunter2@cache/1": errCluster,
		"redis+sentinel://:hunter2@a,b":    errMaster,
		"redis+sentinel://a/main?sentinel_password=x&hunter2": errOption,
	} {
		if _, err := Open(url, nil); !errors.Is(err, want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %v", url, err, want)
		}
	}
}

func TestTLSSettingsAreNotSilentlyIgnored(t *testing.T) {
	if _, err := Open("redis://cache", &tls.Config{MinVersion: tls.VersionTLS13}); err == nil {
		t.Error("a plain URL was accepted along with TLS settings")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("rediss+sentinel://app:pw@a,[::1]:5000/main/2?timeout=1s")
	f.Fuzz(func(t *testing.T, url string) {
		if target, err := parse(url); err == nil && len(target.options.Addrs) == 0 {
			t.Error("accepted without a host")
		}
	})
}
