package dev.millrace.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.List;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** The sink that makes Java values. */
final class ReplyBuilder implements ReplySink {
  private static final Reply NIL = new Reply.Nil();
  private static final Reply OK = new Reply.Status("OK");
  private static final Reply DROPPED =
      new Reply.Failure("OOM the command has run, but the Java heap has no room for its reply");

  /** About what an element takes beside its bytes. */
  private static final int ELEMENT_BYTES = 48;

  private static final int CHECK_INTERVAL_BYTES = 256 << 10;

  private final LongPredicate hasRoom;

  /** Longer strings are cut, and end with their length. */
  volatile int maxStringBytes = Integer.MAX_VALUE;

  private @Nullable Aggregate open;
  private @Nullable Reply finished;
  private @Nullable Aggregate marked;
  private int filledAtMark;
  private long heapBytes;
  private long checkedBytes;
  private boolean dropping;

  private static final class Aggregate {
    final @Nullable Aggregate parent;
    final Reply[] elements;
    final boolean isMap;
    int filled;

    Aggregate(@Nullable Aggregate parent, int size, boolean isMap) {
      this.parent = parent;
      this.isMap = isMap;
      elements = new Reply[size];
    }
  }

  /**
   * Makes a builder that asks now and then whether the heap has room for a reply of some size. If
   * not, the reply becomes an error.
   */
  ReplyBuilder(LongPredicate hasRoom) {
    this.hasRoom = hasRoom;
  }

  /** The reply that has been written whole, if any, which this builder then forgets. */
  @Nullable Reply take() {
    Reply reply = finished;
    finished = null;
    marked = null;
    return reply;
  }

  /** Forgets what has been written, whole or not. */
  void clear() {
    open = null;
    finished = null;
    marked = null;
    heapBytes = 0;
    checkedBytes = 0;
    dropping = false;
  }

  /** Notes the place of the next element. */
  void mark() {
    marked = open;
    filledAtMark = open == null ? 0 : open.filled;
  }

  /** Forgets what has been written since {@link #mark}. */
  void returnToMark() {
    if (marked != null && !dropping) {
      open = marked;
      open.filled = filledAtMark;
      finished = null;
    }
  }

  @Override
  public boolean isResp3() {
    return true;
  }

  @Override
  public void ok() {
    add(OK);
  }

  @Override
  public void simple(String text) {
    add(new Reply.Status(decode(text)));
  }

  @Override
  public void error(String text) {
    add(new Reply.Failure(decode(text)));
  }

  @Override
  public void integer(long value) {
    add(new Reply.Whole(value));
  }

  @Override
  public void bulk(byte[] bytes, int offset, int length) {
    if (makeRoom(Math.min(length, maxStringBytes))) {
      add(new Reply.Bulk(Bytes.abridge(bytes, offset, length, maxStringBytes)));
    }
  }

  @Override
  public void bulk(String text) {
    byte[] bytes = Bytes.of(text);
    if (bytes.length <= maxStringBytes) {
      add(new Reply.Bulk(bytes));
    } else {
      bulk(bytes);
    }
  }

  @Override
  public void nullBulk() {
    add(NIL);
  }

  @Override
  public void nullArray() {
    add(NIL);
  }

  @Override
  public void doubleValue(double value) {
    add(new Reply.Real(value));
  }

  @Override
  public void bool(boolean value) {
    add(new Reply.Bool(value));
  }

  @Override
  public void bigNumber(byte[] digits) {
    bulk(digits);
  }

  @Override
  public void verbatim(String format, byte[] text) {
    add(new Reply.Bulk(text.clone()));
  }

  @Override
  public void array(int elements) {
    begin(elements, false);
  }

  @Override
  public void map(int pairs) {
    begin(pairs * 2, true);
  }

  @Override
  public void set(int elements) {
    array(elements);
  }

  @Override
  public void push(int elements) {
    array(elements);
  }

  private void begin(int size, boolean isMap) {
    if (makeRoom((long) size * ELEMENT_BYTES)) {
      open = new Aggregate(open, size, isMap);
      closeFullAggregates();
    }
  }

  /** Counts bytes that are about to be taken, and says whether the reply is still being kept. */
  private boolean makeRoom(long bytes) {
    heapBytes += bytes;
    if (heapBytes - checkedBytes > CHECK_INTERVAL_BYTES && !dropping) {
      checkedBytes = heapBytes;
      if (!hasRoom.test(heapBytes)) {
        clear();
        finished = DROPPED;
        dropping = true;
      }
    }
    return !dropping;
  }

  private void add(Reply reply) {
    if (!dropping) {
      place(reply);
      closeFullAggregates();
    }
  }

  private void place(Reply reply) {
    if (open == null) {
      finished = reply;
    } else {
      open.elements[open.filled++] = reply;
    }
  }

  private void closeFullAggregates() {
    while (open != null && open.filled == open.elements.length) {
      // A pair is then one object, and collecting a large reply costs more than building it.
      List<Reply> elements = List.of(open.elements);
      Reply whole = open.isMap ? new Reply.Pairs(elements) : new Reply.Array(elements);
      open = open.parent;
      place(whole);
    }
  }

  private static String decode(String line) {
    return new String(Bytes.of(line), UTF_8).replace('\r', ' ').replace('\n', ' ');
  }
}
