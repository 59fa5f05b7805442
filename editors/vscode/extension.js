const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("saltus").get("path"), args: ["lsp"] };
  const documentSelector = ["sal", "lustre", "st"].map((language) => ({ scheme: "file", language }));
  client = new LanguageClient("saltus", server, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
