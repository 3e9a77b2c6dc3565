package flow

// ParamName returns a parameter's name for a field, such as "emailAddress" for "Email address".
func ParamName(field string) string { return variableName(field) }
