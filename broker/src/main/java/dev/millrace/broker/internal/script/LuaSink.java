package dev.millrace.broker.internal.script;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import dev.millrace.broker.internal.lua.value.MemoryBudget;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The sink that makes Lua values.
 *
 * <p>It never throws into a handler, which could then stop half-way through a change. When the
 * script's memory runs out it drops the rest of the reply, and {@link #take} reports that.
 */
final class LuaSink implements ReplySink {
  private static final LuaString OK_TEXT = LuaString.of("OK");
  private static final int SMALL_OBJECT_BYTES = 48;
  private static final int FIELD_TABLE_BYTES = 160;
  private static final int SLOT_BYTES = 20;

  private MemoryBudget memory;
  private boolean resp3;
  private @Nullable Aggregate open;
  private @Nullable Object finished;
  private boolean failed;
  private boolean exhausted;

  /** An array, map or set whose elements are still arriving. */
  private static final class Aggregate {
    final @Nullable Aggregate parent;
    final @Nullable Object[] elements;

    /** The field that will hold a map or set, or null for an array. */
    final @Nullable LuaString field;

    int count;

    Aggregate(@Nullable Aggregate parent, int size, @Nullable LuaString field) {
      this.parent = parent;
      this.elements = new Object[size];
      this.field = field;
    }
  }

  LuaSink() {
    memory = new MemoryBudget(0);
  }

  void useResp3(boolean resp3) {
    this.resp3 = resp3;
  }

  /** Gets ready for one command's reply. */
  void begin(MemoryBudget budget) {
    memory = budget;
    retract();
  }

  /** Forgets what has been written of the reply. */
  void retract() {
    open = null;
    failed = false;
    exhausted = false;
  }

  /** Whether the whole reply is an error. */
  boolean isFailure() {
    return failed;
  }

  /** The reply, which this sink then forgets. */
  @Nullable Object take() {
    Object reply = finished;
    finished = null;
    if (exhausted) {
      open = null;
      throw LuaError.outOfMemory();
    }
    return reply;
  }

  @Override
  public boolean isResp3() {
    return resp3;
  }

  @Override
  public void ok() {
    addField(Fields.OK, OK_TEXT);
  }

  @Override
  public void simple(String text) {
    addField(Fields.OK, LuaString.of(text));
  }

  @Override
  public void error(String text) {
    LuaTable error = Fields.error(text.replace('\r', ' ').replace('\n', ' '));
    error.put(Fields.COUNTED, true);
    failed = open == null;
    add(error, FIELD_TABLE_BYTES + text.length());
  }

  @Override
  public void integer(long value) {
    add((double) value);
  }

  @Override
  public void bulk(byte[] bytes, int offset, int length) {
    if (hasRoomFor(length)) {
      bulk(Arrays.copyOfRange(bytes, offset, offset + length));
    }
  }

  @Override
  public void bulk(byte[] bytes) {
    add(LuaString.wrap(bytes), (long) SMALL_OBJECT_BYTES + bytes.length);
  }

  @Override
  public void nullBulk() {
    add(resp3 ? null : Boolean.FALSE);
  }

  @Override
  public void nullArray() {
    nullBulk();
  }

  @Override
  public void doubleValue(double value) {
    if (resp3) {
      addField(Fields.DOUBLE, value);
    } else {
      bulk(Doubles.format(value));
    }
  }

  @Override
  public void doubleText(byte[] text) {
    if (resp3) {
      ReplySink.super.doubleText(text);
    } else {
      bulk(text);
    }
  }

  @Override
  public void bool(boolean value) {
    if (resp3) {
      add(value);
    } else {
      integer(value ? 1 : 0);
    }
  }

  @Override
  public void bigNumber(byte[] digits) {
    if (resp3) {
      addField(Fields.BIG_NUMBER, LuaString.wrap(digits));
    } else {
      bulk(digits);
    }
  }

  @Override
  public void verbatim(String format, byte[] text) {
    if (resp3) {
      LuaString string = LuaString.wrap(text);
      charge(string, text.length);
      LuaTable parts = Fields.table(Fields.STRING, string);
      parts.put(Fields.FORMAT, LuaString.wrap(Bytes.of(format)));
      addField(Fields.VERBATIM, parts);
    } else {
      bulk(text);
    }
  }

  @Override
  public void array(int elements) {
    openAggregate(elements, null);
  }

  @Override
  public void map(int pairs) {
    openAggregate(2 * pairs, resp3 ? Fields.MAP : null);
  }

  @Override
  public void set(int elements) {
    openAggregate(elements, resp3 ? Fields.SET : null);
  }

  @Override
  public void push(int elements) {
    array(elements);
  }

  private void openAggregate(int size, @Nullable LuaString field) {
    if (hasRoomFor((long) SLOT_BYTES * size)) {
      open = new Aggregate(open, size, field);
      if (size == 0) {
        closeAggregate(open);
      }
    }
  }

  private void closeAggregate(Aggregate full) {
    open = full.parent;
    @Nullable Object[] elements = full.elements;
    long bytes = SMALL_OBJECT_BYTES + (long) SLOT_BYTES * elements.length;
    if (full.field == null) {
      add(LuaTable.wrap(elements), bytes);
      return;
    }
    int step = full.field.equals(Fields.MAP) ? 2 : 1;
    LuaTable members = new LuaTable(0, elements.length / step);
    for (int i = 0; i < elements.length; i += step) {
      Object key = elements[i];
      if (key != null) {
        members.put(key, step == 2 ? elements[i + 1] : true);
      }
    }
    charge(members, 2 * bytes);
    addField(full.field, members);
  }

  private void addField(LuaString field, Object value) {
    add(Fields.table(field, value), FIELD_TABLE_BYTES);
  }

  private void add(Object value, long bytes) {
    charge(value, bytes);
    add(value);
  }

  private void add(@Nullable Object value) {
    if (exhausted) {
      return;
    }
    Aggregate parent = open;
    if (parent == null) {
      finished = value;
      return;
    }
    parent.elements[parent.count++] = value;
    if (parent.count == parent.elements.length) {
      closeAggregate(parent);
    }
  }

  private boolean hasRoomFor(long bytes) {
    try {
      if (!exhausted) {
        memory.require(bytes);
      }
    } catch (LuaError e) {
      exhausted = true;
    }
    return !exhausted;
  }

  private void charge(Object owner, long bytes) {
    try {
      if (!exhausted) {
        memory.charge(owner, bytes);
      }
    } catch (LuaError e) {
      exhausted = true;
    }
  }
}
