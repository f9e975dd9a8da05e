package dev.millrace.broker.internal.lua.compiler;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.lua.runtime.Prototype;
import dev.millrace.broker.internal.lua.syntax.FunctionBody;
import dev.millrace.broker.internal.lua.syntax.Variable;
import dev.millrace.broker.internal.lua.value.ChunkName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Holds the classes of one chunk, so that they unload together.
 *
 * <p>Each function is a class with a name fixed in advance, and is generated only when the JVM
 * first asks for that name. So one function can call another with a plain {@code invokestatic}, and
 * the many functions that a script defines but never calls cost nothing.
 */
public final class ChunkLoader extends ClassLoader {
  private static final String CLASS_PREFIX = "Lua$";

  private final ChunkName chunk;
  private final Prototype.Chunk weight;
  private final Map<FunctionBody, String> classNames = new HashMap<>();
  private final Map<String, FunctionBody> ungenerated = new HashMap<>();
  private final Map<String, byte[]> undefined = new HashMap<>();
  private final Map<String, Object[]> unclaimedConstants = new HashMap<>();
  private final Map<FunctionBody, ClosureGroup> groups = new HashMap<>();
  private int classCount;

  ChunkLoader(ChunkName chunk, long heapBytes) {
    super(ChunkLoader.class.getClassLoader());
    this.chunk = chunk;
    weight = new Prototype.Chunk(heapBytes);
  }

  /** For the static initialiser of a generated class: the values of its constant fields. */
  public static Object[] claimConstants(Class<?> generated) {
    ChunkLoader loader = (ChunkLoader) generated.getClassLoader();
    synchronized (loader) {
      return requireNonNull(loader.unclaimedConstants.remove(generated.getName()));
    }
  }

  ChunkName chunk() {
    return chunk;
  }

  Prototype prototype(FunctionBody function) {
    String name = className(function);
    return new Prototype(weight, () -> instantiate(name));
  }

  String className(FunctionBody function) {
    String name = classNames.get(function);
    if (name == null) {
      name = newClassName();
      classNames.put(function, name);
      ungenerated.put(name, function);
    }
    return name;
  }

  /** The group whose closure the function shares, or null if it has its own. */
  @Nullable ClosureGroup groupOf(@Nullable FunctionBody function) {
    return groups.get(function);
  }

  /** The variables in the upvalues of the function's closure. */
  List<Variable> upvaluesOf(FunctionBody function) {
    ClosureGroup group = groupOf(function);
    return group == null ? function.upvalues() : group.upvalues();
  }

  String newClassName() {
    return CLASS_PREFIX + classCount++;
  }

  void add(String name, byte[] classFile, Object[] constants) {
    undefined.put(name, classFile);
    unclaimedConstants.put(name, constants);
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    if (!name.startsWith(CLASS_PREFIX)) {
      return Class.forName(name, false, getParent());
    }
    Class<?> loaded = findLoadedClass(name);
    if (loaded != null) {
      return loaded;
    }
    FunctionBody function = ungenerated.get(name);
    if (function != null) {
      generate(name, function);
      ungenerated.remove(name);
    }
    byte[] classFile = undefined.remove(name);
    if (classFile == null) {
      throw new ClassNotFoundException(name);
    }
    return defineClass(name, classFile, 0, classFile.length);
  }

  private void generate(String name, FunctionBody function) {
    ClosureGroup group = new ClosureGroup(function);
    for (FunctionBody member : group.members()) {
      groups.put(member, group);
    }
    if (function.height() <= ChunkCompiler.SHALLOW_LEVELS) {
      FunctionGenerator.generate(this, name, function);
    } else {
      ChunkCompiler.onLargeStack(
          () -> {
            FunctionGenerator.generate(this, name, function);
            return name;
          });
    }
  }

  private Prototype.Code instantiate(String name) {
    try {
      return loadClass(name).asSubclass(Prototype.Code.class).getConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Cannot load compiled Lua code", e);
    }
  }
}
