package dev.millrace.broker.script;

import dev.millrace.broker.command.Engine;
import dev.millrace.broker.keyspace.Metadata;
import dev.millrace.broker.reply.ErrorReply;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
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
    engine.storedState().onRestored(this::restore);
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

  List<byte[]> sources() {
    return List.copyOf(stored().section(SECTION).values());
  }

  /** Loads a library and returns its name. If that fails, nothing has changed. */
  String load(byte[] source, boolean replace) {
    String name = Shebang.libraryName(source);
    if (!replace && libraries.containsKey(name)) {
      throw new ErrorReply("ERR Library '" + name + "' already exists");
    }
    loadAll(List.of(source), RestorePolicy.REPLACE);
    return name;
  }

  /** Loads all the libraries, or none. */
  void loadAll(List<byte[]> sources, RestorePolicy policy) {
    Map<String, FunctionLibrary> arriving = new LinkedHashMap<>();
    for (byte[] source : sources) {
      String name = Shebang.libraryName(source);
      if (arriving.containsKey(name)
          || (policy == RestorePolicy.APPEND && libraries.containsKey(name))) {
        throw new ErrorReply("ERR Library " + name + " already exists");
      }
      arriving.put(name, world().loader().load(name, source, true));
    }
    Set<String> leaving =
        Set.copyOf((policy == RestorePolicy.FLUSH ? stored().section(SECTION) : arriving).keySet());
    checkFunctionNames(arriving.values(), leaving);
    leaving.forEach(this::delete);
    arriving.values().forEach(this::link);
    sources.forEach(source -> stored().put(SECTION, Shebang.libraryName(source), source));
  }

  private void checkFunctionNames(Collection<FunctionLibrary> arriving, Set<String> leaving) {
    Set<String> names = new HashSet<>();
    for (FunctionLibrary library : arriving) {
      for (FunctionLibrary.Member member : library.functions()) {
        String name = member.script().name();
        Owned rival = byLowerCaseName.get(fold(name));
        if (!names.add(fold(name)) || (rival != null && !leaving.contains(rival.library()))) {
          throw new ErrorReply("ERR Function " + name + " already exists");
        }
      }
    }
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
