package redisurl

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const defaultTimeout = 2 * time.Second

// These complete the sentence "the Redis URL ...". None quotes any of it: in a
// malformed URL, any part may be a piece of the password.
var (
	errScheme   = errors.New("must start with redis://, redis+sentinel:// or redis+cluster://, or with rediss in place of redis for TLS")
	errEscape   = errors.New("cannot be read: percent-encode any of @ / ? # % & or a space in a user name or password")
	errHost     = errors.New("needs a host, with an optional port from 1 to 65535, as in redis://localhost:6379")
	errHosts    = errors.New("has several hosts, which needs redis+sentinel:// or redis+cluster://")
	errMaster   = errors.New("needs the master's name as its path, as in redis+sentinel://host:26379/mymaster")
	errDatabase = errors.New("has a path that is not a database number, as in redis://localhost:6379/2")
	errCluster  = errors.New("names a database, but a Cluster has only database 0")
	errTimeout  = errors.New("has a timeout that is not a positive duration, as in ?timeout=5s")
	errOption   = errors.New("has an unknown option: there is timeout, and with Sentinel also sentinel_username and sentinel_password")
)

type target struct {
	options  redis.UniversalOptions
	secure   bool
	sentinel bool
}

func parse(raw string) (*target, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(raw), "://")
	var t target
	if err := t.setScheme(strings.ToLower(scheme)); err != nil {
		return nil, err
	}
	// net/url does not take a list of hosts, so it gets the URL with a stand-in for them.
	end := strings.IndexAny(rest+"/", "/?#")
	start := strings.LastIndex(rest, "@") + 1
	if start > end || strings.Contains(rest, "#") {
		return nil, errEscape
	}
	parsed, err := url.Parse("redis://" + rest[:start] + "host" + rest[end:])
	if err != nil {
		return nil, errEscape
	}
	t.options.Username = parsed.User.Username()
	t.options.Password, _ = parsed.User.Password()
	return &t, cmp.Or(t.setHosts(rest[start:end]), t.setPath(parsed.Path), t.setOptions(parsed.RawQuery))
}

func (t *target) setScheme(scheme string) error {
	switch scheme {
	case "redis", "rediss":
	case "redis+sentinel", "rediss+sentinel":
		t.sentinel = true
	case "redis+cluster", "rediss+cluster":
		t.options.IsClusterMode = true
	default:
		return errScheme
	}
	t.secure = strings.HasPrefix(scheme, "rediss")
	return nil
}

func (t *target) setHosts(list string) error {
	defaultPort := "6379"
	if t.sentinel {
		defaultPort = "26379"
	}
	for address := range strings.SplitSeq(list, ",") {
		parsed, err := url.Parse("http://" + address)
		if err != nil || parsed.Hostname() == "" {
			return errHost
		}
		port := cmp.Or(parsed.Port(), defaultPort)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return errHost
		}
		t.options.Addrs = append(t.options.Addrs, net.JoinHostPort(parsed.Hostname(), port))
	}
	if len(t.options.Addrs) > 1 && !t.sentinel && !t.options.IsClusterMode {
		return errHosts
	}
	return nil
}

func (t *target) setPath(path string) error {
	path = strings.Trim(path, "/")
	if t.sentinel {
		t.options.MasterName, path, _ = strings.Cut(path, "/")
		if t.options.MasterName == "" {
			return errMaster
		}
	}
	database, err := strconv.ParseUint(cmp.Or(path, "0"), 10, 31)
	if err != nil {
		return errDatabase
	}
	if database != 0 && t.options.IsClusterMode {
		return errCluster
	}
	t.options.DB = int(database)
	return nil
}

func (t *target) setOptions(rawQuery string) error {
	// A plus sign is common in passwords, and a space is not.
	query, err := url.ParseQuery(strings.ReplaceAll(rawQuery, "+", "%2B"))
	if err != nil {
		return errEscape
	}
	timeout := defaultTimeout
	for name := range query {
		switch value := query.Get(name); {
		case name == "timeout":
			if timeout, err = time.ParseDuration(value); err != nil || timeout <= 0 {
				return errTimeout
			}
		case name == "sentinel_username" && t.sentinel:
			t.options.SentinelUsername = value
		case name == "sentinel_password" && t.sentinel:
			t.options.SentinelPassword = value
		default:
			return errOption
		}
	}
	t.options.DialTimeout, t.options.ReadTimeout, t.options.WriteTimeout = timeout, timeout, timeout
	return nil
}
