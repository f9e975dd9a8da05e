package dev.millrace.broker.script;

import dev.millrace.broker.command.Engine;

/** One broker's scripts and functions. No Lua class is loaded until it has one. */
public final class Scripting {
  private Scripting() {}

  public static void install(Engine engine) {
    Supervisor supervisor = new Supervisor(engine);
    new ScriptCommands(engine, supervisor).declare();
    new FunctionCommands(engine, supervisor).declare();
  }
}
