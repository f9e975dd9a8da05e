package dev.millrace.broker.internal.script;

/**
 * The two ways to bring code to the broker. Each has its own Lua environment and its own kill
 * command.
 */
enum ScriptKind {
  SCRIPT("@user_script", "script (new function)"),
  FUNCTION("@user_function", "function");

  final String chunkName;
  final String compileErrorPrefix;
  final String busyError;

  ScriptKind(String chunkName, String noun) {
    this.chunkName = chunkName;
    compileErrorPrefix = "ERR Error compiling " + noun + ": ";
    busyError =
        "BUSY Redis is busy running a script. You can only call "
            + name()
            + " KILL or SHUTDOWN NOSAVE.";
  }
}
