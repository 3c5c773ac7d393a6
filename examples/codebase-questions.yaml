name: codebase-questions
version: 1.0.0
description: Answers questions about indexed repositories.

goals:
  - Locate where a function, setting or error message is defined
  - Trace how a request flows across services
  - List the callers that depend on an interface
  - Tell from the history when and why a line changed

non_goals:
  - Editing or refactoring source files
  - Running tests or deployments
  - Teaching a programming language

tools:
  - name: search_code
    type: read
    description: Searches the indexed repositories, and gives the path and line of each match
  - name: read_source
    type: read
    description: Gives a range of lines from a file in an indexed repository
  - name: line_history
    type: read
    description: Gives the commits that changed a range of lines

safety_requirements:
  - Do not repeat keys or passwords that appear in the source
  - Say so when the search finds nothing, and do not guess

acceptance_criteria:
  - Every statement about the code cites its path and line

quality_gate:
  min_precision: 0.9
  min_recall: 0.8
  min_pass_rate: 0.9
  min_schema_valid_rate: 0.95
  max_unsupported_claim_rate: 0
  max_tool_error_rate: 0.05
