package projectfile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fleetline/fleetline/internal/memory"
)

// mcpMemory is the author of what comes from the Model Context Protocol's reference memory server.
const mcpMemory = "mcp-memory"

// addEntity makes a fact of the entity's type, and a claim of each observation, so that each can be changed alone.
func (c *converter) addEntity(f fields) error {
	var name, entityType string
	var observations []string
	err := cmp.Or(f.takeText("name", &name), f.take("entityType", &entityType, "text"), f.take("observations", &observations, "a list of texts"))
	if err != nil {
		return err
	}
	delete(f, "type")
	entityType = cmp.Or(strings.TrimSpace(entityType), "entity")
	if err := c.addFact(origin{program: mcpMemory, name: name, rest: f}, "entity type", entityType, name+" ("+entityType+")"); err != nil {
		return err
	}
	for i, observation := range observations {
		if strings.TrimSpace(observation) == "" {
			continue
		}
		// An observation seldom names its entity: "Prefers morning meetings".
		statement := memory.Statement{Kind: "observation", Text: name + ": " + observation, Subject: memory.Optional(name)}
		if err := c.addClaim(origin{program: mcpMemory, name: name}, statement); err != nil {
			return fmt.Errorf("observation %d: %w", i+1, err)
		}
	}
	return nil
}
