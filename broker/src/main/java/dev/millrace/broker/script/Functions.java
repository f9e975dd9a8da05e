package dev.millrace.broker.script;

import dev.millrace.broker.command.Engine;
import dev.millrace.broker.keyspace.Metadata;
import dev.millrace.broker.reply.ErrorReply;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The loaded libraries. Their sources are stored, and run again after every restore. */
final class Functions {
  private static final String SECTION = "functions";

  private final Engine engine;
  private final Supervisor supervisor;
  private final Map<String, FunctionLibrary> libraries = new LinkedHashMap<>();
  private final Map<String, Owned> byLowerCaseName = new HashMap<>();
  private @Nullable World world;

  private record Owned(String library, Script script) {}

  private record World(Interpreter interpreter, LibraryLoader loader) {}

  Functions(Engine engine, Supervisor supervisor) {
    this.engine = engine;
    this.supervisor = supervisor;
    engine.onRestored(this::restore);
  }

  Collection<FunctionLibrary> libraries() {
    return libraries.values();
  }

  int functionCount() {
    return byLowerCaseName.size();
  }

  byte[] source(FunctionLibrary library) {
    return Objects.requireNonNull(stored().section(SECTION).get(library.name()));
  }

  /** The function of this name in any letter case. */
  @Nullable Script find(String name) {
    Owned function = byLowerCaseName.get(fold(name));
    return function == null ? null : function.script();
  }

  Interpreter interpreter() {
    return world().interpreter();
  }

  /** Loads a library and returns its name. If that fails, nothing has changed. */
  String load(byte[] source, boolean replace) {
    String name = Shebang.libraryName(source);
    if (!replace && libraries.containsKey(name)) {
      throw new ErrorReply("ERR Library '" + name + "' already exists");
    }
    FunctionLibrary library = world().loader().load(name, source, true);
    for (FunctionLibrary.Member member : library.functions()) {
      Owned rival = byLowerCaseName.get(fold(member.script().name()));
      if (rival != null && !rival.library().equals(name)) {
        throw new ErrorReply("ERR Function " + member.script().name() + " already exists");
      }
    }
    delete(name);
    link(library);
    stored().put(SECTION, name, source);
    return name;
  }

  /** Says whether there was such a library. */
  boolean delete(String name) {
    FunctionLibrary library = libraries.remove(name);
    if (library != null) {
      library.functions().forEach(member -> byLowerCaseName.remove(fold(member.script().name())));
    }
    boolean present = stored().section(SECTION).containsKey(name);
    stored().remove(SECTION, name);
    return present;
  }

  void flush() {
    List.copyOf(stored().section(SECTION).keySet()).forEach(this::delete);
    world = null;
  }

  private void restore() {
    libraries.clear();
    byLowerCaseName.clear();
    world = null;
    stored().section(SECTION).forEach(this::restore);
  }

  /** A library may no longer load, on a smaller heap. That must not keep the data from starting. */
  private void restore(String name, byte[] source) {
    try {
      link(world().loader().load(name, source, false));
    } catch (ErrorReply error) {
      LoggerFactory.getLogger(Functions.class)
          .error("Library {} stays stored, but cannot be called: {}", name, error.line());
    }
  }

  private void link(FunctionLibrary library) {
    libraries.put(library.name(), library);
    for (FunctionLibrary.Member member : library.functions()) {
      byLowerCaseName.put(fold(member.script().name()), new Owned(library.name(), member.script()));
    }
  }

  private World world() {
    if (world == null) {
      Interpreter interpreter = new Interpreter(engine, supervisor, ScriptKind.FUNCTION);
      world = new World(interpreter, new LibraryLoader(interpreter));
    }
    return world;
  }

  private Metadata stored() {
    return engine.keyspace().metadata();
  }

  private static String fold(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
