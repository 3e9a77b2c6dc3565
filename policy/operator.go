package policy

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"qz/internal/files/yamlfile"
)

const operatorFormat = 1

// Operator holds the settings of the operator's policy files. No flag can loosen them.
type Operator struct {
	ForbidsPublic, ForbidsPrivate bool
	// AllowsPublic is true only if a file says so explicitly. An installed Skill needs that to go to any public site.
	AllowsPublic bool
	Block        []string
}

func systemPolicyFile() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(os.Getenv("ProgramData"), "qz", "policy.yaml")
	}
	return "/etc/qz/policy.yaml"
}

// LoadOperator reads the system-wide policy file and the one in QZ_HOME. Whatever either forbids is forbidden.
func LoadOperator(home string) (Operator, error) {
	var operator Operator
	err := errors.Join(operator.read(systemPolicyFile()), operator.read(filepath.Join(home, "policy.yaml")))
	operator.AllowsPublic = operator.AllowsPublic && !operator.ForbidsPublic
	return operator, err
}

func (o *Operator) read(path string) error {
	file, err := yamlfile.Read(path, operatorFormat)
	if err != nil {
		return err
	}
	for _, key := range []string{"allowPublic", "allowPrivate"} {
		if value := file.Get(key); value != (yamlfile.Value{}) && !value.IsSet() {
			return value.Fault("%s is true or false, and has no value", key)
		}
	}
	return file.Fields(map[string]func(yamlfile.Value) error{
		"allowPublic": func(value yamlfile.Value) error {
			allowed, err := value.Bool()
			o.AllowsPublic = o.AllowsPublic || allowed
			o.ForbidsPublic = o.ForbidsPublic || !allowed
			return err
		},
		"allowPrivate": func(value yamlfile.Value) error {
			allowed, err := value.Bool()
			o.ForbidsPrivate = o.ForbidsPrivate || !allowed
			return err
		},
		"block": func(value yamlfile.Value) error {
			return value.EachText(func(host string) error {
				_, err := parseDomain(host)
				o.Block = append(o.Block, host)
				return err
			})
		},
	})
}
