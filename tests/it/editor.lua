local PATIENCE = 60000
local client = vim.lsp.start_client({ cmd = { vim.env.SALTUS, "lsp" }, flags = { debounce_text_changes = 0 } })

local function wait(what, condition)
  assert(vim.wait(PATIENCE, condition, 10), "waited in vain for " .. what .. vim.inspect(vim.diagnostic.get(0)))
end

local function open(name)
  vim.cmd("edit! " .. vim.fn.fnameescape(name))
  vim.lsp.buf_attach_client(0, client)
  wait("the server", function() return (vim.lsp.get_client_by_id(client) or {}).initialized end)
end

local function ask(method, params)
  params.textDocument = { uri = vim.uri_from_bufnr(0) }
  local response = vim.lsp.buf_request_sync(0, method, params, PATIENCE)[client]
  assert(not response.error, vim.inspect(response.error))
  return response.result
end

-- The position of the last character of the first match.
local function at(pattern)
  for number, line in ipairs(vim.api.nvim_buf_get_lines(0, 0, -1, true)) do
    local _, last = line:find(pattern, 1, true)
    if last then
      return { line = number - 1, character = select(2, vim.str_utfindex(line, last - 1)) }
    end
  end
  error("no " .. pattern)
end

local function reports(text)
  return function()
    return #vim.tbl_filter(function(found) return found.message:find(text, 1, true) end, vim.diagnostic.get(0)) > 0
  end
end

local function names(items, field)
  return table.concat(vim.tbl_map(function(item) return item[field] end, items), " ")
end

local function prove_first(verdict)
  local lens = ask("textDocument/codeLens", {})[1]
  assert(lens.command.title == "Prove")
  ask("workspace/executeCommand", lens.command)
  wait(verdict, reports(verdict))
  assert(ask("textDocument/codeLens", {})[1].command.title:find(verdict))
  return lens
end

local function navigate()
  local use = { position = at("balance + deposit"), context = { includeDeclaration = true } }
  assert(ask("textDocument/hover", use).contents.value == "deposit : INTEGER (LOCAL)")
  assert(ask("textDocument/definition", use).range.start.line == at("LOCAL balance").line)
  assert(#ask("textDocument/references", use) >= 5)
  assert(names(ask("textDocument/completion", use), "label"):find("balance deposit"))
  local outline = ask("textDocument/documentSymbol", {})
  assert(outline[1].name == "account" and names(outline[1].children, "name") == "balance deposit")
end

open("savings é.sal")
navigate()
local lens = prove_first("proved")
vim.lsp.util.apply_workspace_edit(ask("textDocument/codeAction", { range = lens.range, context = {} })[1].edit, "utf-16")
at("solvent_lemma1 : LEMMA account")
wait("the verdict to go", function() return #vim.diagnostic.get(0) == 0 end)

local line = at("raise:").line
vim.api.nvim_buf_set_lines(0, line, line, true, { "    [] typo: balanse > 0 -->" })
wait("the unknown name", reports("did you mean `balance`?"))
vim.api.nvim_buf_set_lines(0, line, line + 1, true, { "    [] half: balance > --> deposit' =" })
wait("the syntax error", reports("expected"))
navigate()

open("m.lus")
assert(ask("textDocument/hover", { position = at("pre n") }).contents.value == "n : int")
prove_first("proved")

open("m.st")
assert(ask("textDocument/definition", { position = at("IF go") }).range.start.line == 1)
prove_first("violated")
vim.api.nvim_buf_set_lines(0, 4, 5, true, { "n := n +" })
assert(ask("textDocument/hover", { position = at("n := n") }).contents.value == "n : INT")

open("plant.st")
prove_first("proved")
assert(#vim.diagnostic.get(0) == 1)

vim.cmd("qall!")
