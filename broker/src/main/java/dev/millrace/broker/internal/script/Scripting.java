package dev.millrace.broker.internal.script;

import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.engine.Engine;
import java.util.List;

/**
 * One broker's scripts and functions. No Lua class is loaded until it has one. Only the engine's
 * holder may call.
 */
public final class Scripting {
  private final ScriptCache scripts;
  private final Functions functions;
  private final Declaration functionCommand;

  private Scripting(ScriptCache scripts, Functions functions, Declaration functionCommand) {
    this.functionCommand = functionCommand;
    this.scripts = scripts;
    this.functions = functions;
  }

  public static Scripting install(Engine engine) {
    Supervisor supervisor = new Supervisor(engine);
    ScriptCache scripts = new ScriptCache(engine.random().nextLong(), engine.memory());
    Functions functions = new Functions(engine, supervisor);
    new ScriptCommands(engine, supervisor, scripts).declare();
    Declaration functionCommand = new FunctionCommands(supervisor, functions).declare(engine);
    return new Scripting(scripts, functions, functionCommand);
  }

  /** {@code FUNCTION}, for further subcommands. */
  public Declaration functionCommand() {
    return functionCommand;
  }

  public List<byte[]> librarySources() {
    return functions.sources();
  }

  /** Loads all the libraries, or throws an {@code ErrorReply} and changes nothing. */
  public void loadLibraries(List<byte[]> sources, RestorePolicy policy) {
    functions.loadAll(sources, policy);
  }

  public int scriptCount() {
    return scripts.size();
  }

  public long scriptBytes() {
    return scripts.heapBytes();
  }

  public long functionBytes() {
    return functions.heapBytes();
  }

  public int libraryCount() {
    return functions.libraries().size();
  }

  public int functionCount() {
    return functions.functionCount();
  }

  public long evictedScripts() {
    return scripts.evictions();
  }

  public void resetStatistics() {
    scripts.resetEvictions();
  }
}
