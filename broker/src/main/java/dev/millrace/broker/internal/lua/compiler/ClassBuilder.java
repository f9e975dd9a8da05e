package dev.millrace.broker.internal.lua.compiler;

import static org.objectweb.asm.Opcodes.ACC_FINAL;
import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.GETSTATIC;
import static org.objectweb.asm.Opcodes.PUTSTATIC;
import static org.objectweb.asm.Opcodes.RETURN;
import static org.objectweb.asm.Opcodes.V17;

import dev.millrace.broker.internal.lua.runtime.LuaClosure;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Site;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Type;

/**
 * One generated class and its constants, which are static final fields so that the JIT folds them.
 */
final class ClassBuilder {
  static final String OBJECT = Type.getDescriptor(Object.class);
  static final String ARRAY = Type.getDescriptor(Object[].class);
  static final String STATE = Type.getDescriptor(LuaState.class);
  static final String CLOSURE = Type.getDescriptor(LuaClosure.class);

  private static final String SITES = Type.getDescriptor(Site[].class);

  final String name;
  final ChunkLoader loader;
  final ClassWriter writer =
      new ClassWriter(ClassWriter.COMPUTE_FRAMES) {
        @Override
        protected String getCommonSuperClass(String a, String b) {
          // Where paths meet, a Lua value is only ever used as an Object.
          return Type.getInternalName(Object.class);
        }
      };

  private final Map<Object, String> fieldNames = new HashMap<>();
  private final List<Object> constants = new ArrayList<>();
  private final List<Site> sites = new ArrayList<>();

  ClassBuilder(ChunkLoader loader, String name, Class<?> base) {
    this.loader = loader;
    this.name = name;
    writer.visit(V17, ACC_PUBLIC | ACC_FINAL, name, null, Type.getInternalName(base), null);
  }

  Emitter method(int access, String methodName, String descriptor) {
    return new Emitter(this, writer.visitMethod(access, methodName, descriptor, null, null));
  }

  void loadConstant(MethodVisitor code, Object value) {
    String field = fieldNames.get(value);
    if (field == null) {
      field = "k" + constants.size();
      fieldNames.put(value, field);
      constants.add(value);
    }
    code.visitFieldInsn(GETSTATIC, name, field, Type.getDescriptor(value.getClass()));
  }

  /** Loads the array of sites, and returns the index that the new one has in it. */
  int loadSites(MethodVisitor code, Site added) {
    code.visitFieldInsn(GETSTATIC, name, "sites", SITES);
    sites.add(added);
    return sites.size() - 1;
  }

  /** Hands the finished class to the loader. */
  void finish() {
    Site[] siteArray = sites.toArray(new Site[0]);
    fieldNames.put(siteArray, "sites");
    constants.add(siteArray);
    Emitter out = method(ACC_STATIC, "<clinit>", "()V");
    out.code.visitLdcInsn(Type.getObjectType(name));
    out.call(Helper.CLAIM_CONSTANTS);
    for (int i = 0; i < constants.size(); i++) {
      Class<?> type = constants.get(i).getClass();
      String field = fieldNames.get(constants.get(i));
      writer.visitField(ACC_STATIC | ACC_FINAL, field, Type.getDescriptor(type), null, null);
      out.op(DUP);
      out.element(i);
      out.cast(type);
      out.code.visitFieldInsn(PUTSTATIC, name, field, Type.getDescriptor(type));
    }
    out.op(RETURN);
    out.end();
    loader.add(name, writer.toByteArray(), constants.toArray());
  }
}
