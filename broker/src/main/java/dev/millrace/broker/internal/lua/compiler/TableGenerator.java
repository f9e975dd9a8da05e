package dev.millrace.broker.internal.lua.compiler;

import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.POP;

import dev.millrace.broker.internal.lua.syntax.Expression;
import dev.millrace.broker.internal.lua.syntax.Field;
import java.util.List;

/** Generates the code of a table constructor. */
final class TableGenerator {
  private final MethodGenerator method;
  private final Emitter out;

  TableGenerator(MethodGenerator method, Emitter out) {
    this.method = method;
    this.out = out;
  }

  void construct(Expression.Table table) {
    out.integer(sizeHint(table.items()));
    out.integer(sizeHint(table.keyed()));
    out.callWithState(Helper.NEW_TABLE);
    fields(table.fields());
  }

  /** Lua rounds a constructor's sizes up to four significant bits, and {@code #} can tell. */
  private static int sizeHint(int size) {
    int step = Math.max(1, Integer.highestOneBit(size) >> 3);
    return (size + step - 1) / step * step;
  }

  /** Adds the fields to the table on top of the stack, which stays there. */
  private void fields(List<Field> fields) {
    for (Field field : fields) {
      out.op(DUP);
      if (field instanceof Field.Item item) {
        if (item.open()) {
          method.expressions.results(item.value());
        } else {
          method.expressions.value(item.value());
        }
        out.integer(item.index());
        out.callWithState(item.open() ? Helper.INIT_ITEMS : Helper.INIT_ITEM);
      } else if (field instanceof Field.Keyed keyed) {
        method.expressions.operands(keyed.key(), keyed.value());
        out.integer(keyed.itemsBefore());
        out.callAt(Helper.INIT_FIELD, keyed.line());
      } else {
        method.callPart(
            part -> {
              part.out.load(MethodGenerator.TABLE_SLOT);
              part.tables.fields(((Field.Outlined) field).fields());
            });
        out.op(POP);
      }
    }
  }
}
