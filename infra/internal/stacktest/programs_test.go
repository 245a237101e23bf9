package stacktest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/infra/internal/assets"
)

// program is one of our functions, or the consumer, as the templates describe it.
type program struct {
	*resource
	role      *resource
	variables map[string]string
	// allowed holds the Allow statements of its role.
	allowed []object
}

func (a *assembly) programs() map[string]program {
	programs := map[string]program{}
	for _, function := range a.all("Lambda::Function") {
		if function.values.text("Runtime") != "provided.al2023" {
			continue // one of the CDK's own helpers
		}
		found := a.programOf(function, function.values.text("Role"))
		for name, value := range function.values.at("Environment", "Variables").(map[string]any) {
			found.variables[name] = value.(string)
		}
		programs[programName(function)] = found
	}
	task := a.all("ECS::TaskDefinition")[0]
	consumer := a.programOf(task, task.values.text("TaskRoleArn"))
	for _, variable := range task.values.objects("ContainerDefinitions", 0, "Environment") {
		consumer.variables[variable.text("Name")] = variable.text("Value")
	}
	programs[assets.Consumer] = consumer
	return programs
}

// programName reads recall from Service/recall/Function.
func programName(r *resource) string { return strings.Split(r.name, "/")[1] }

func (a *assembly) programOf(r *resource, roleARN string) program {
	found := program{resource: r, role: a.mentioned(roleARN), variables: map[string]string{}}
	for _, policy := range a.all("IAM::Policy") {
		if !slices.Contains(policy.values.texts("Roles"), found.role.ref()) {
			continue
		}
		for _, statement := range policy.values.objects("PolicyDocument", "Statement") {
			if statement.text("Effect") == "Allow" {
				found.allowed = append(found.allowed, statement)
			}
		}
	}
	return found
}

// may reports whether the program's role allows an action, whatever the conditions.
func (p program) may(action, resource string) bool {
	return slices.ContainsFunc(p.allowed, func(statement object) bool {
		return matchesAny(statement.texts("Action"), action) && matchesAny(statement.texts("Resource"), resource)
	})
}

func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
	})
}

// secrets maps each secret's short name, such as login/runtime, to its ARN.
func (a *assembly) secrets() map[string]string {
	arns := map[string]string{}
	for _, secret := range a.all("SecretsManager::Secret") {
		arns[strings.TrimPrefix(secret.values.text("Name"), "fleetline/"+string(a.Environment)+"/")] = secret.ref()
	}
	if !a.Aurora() {
		arns["login/admin"] = a.DatabaseSecret
	}
	return arns
}

// routes maps the route keys of the API that a value mentions to the functions that serve them.
func (a *assembly) routes(mentioningAPI string) map[string]string {
	routes := map[string]string{}
	for _, route := range a.all("ApiGatewayV2::Route") {
		if route.values.text("ApiId") == a.mentioned(mentioningAPI).ref() {
			integration := a.mentioned(route.values.text("Target"))
			routes[route.values.text("RouteKey")] = programName(a.mentioned(integration.values.text("IntegrationUri")))
		}
	}
	return routes
}

func (a *assembly) distribution() object {
	return a.all("CloudFront::Distribution")[0].values.at("DistributionConfig").(map[string]any)
}

// originOf returns the origin that one of the distribution's behaviours sends requests to.
func (a *assembly) originOf(behaviour object) object {
	origins := a.distribution().objects("Origins")
	return origins[slices.IndexFunc(origins, func(origin object) bool { return origin.text("Id") == behaviour.text("TargetOriginId") })]
}
