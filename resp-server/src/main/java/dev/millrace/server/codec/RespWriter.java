package dev.millrace.server.codec;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.Arrays;

/**
 * Encodes replies in RESP2 or RESP3. One thread at a time may call.
 *
 * <p>It fills arrays from front to back and never rewrites one, so another thread may send what has
 * been {@linkplain #take taken} while this one goes on. A large value is referred to, not copied.
 */
public final class RespWriter implements ReplySink {
  static final int MIN_SHARED_BYTES = 2048;

  /** This is also the most that an idle connection holds. */
  private static final int MIN_CHUNK_BYTES = 512;

  private static final int MAX_CHUNK_BYTES = 32 * 1024;

  /** Sharing keeps a whole page alive, so this bounds what a stalled subscriber can pin. */
  private static final int MIN_SHARED_RUN_BYTES = MessageEncoder.PAGE_BYTES / 4;

  private static final int MAX_HEADER_BYTES = 1 + Longs.MAX_LENGTH + 2;
  private static final byte[] OK = Bytes.of("+OK\r\n");

  private final Runnable onGrowth;
  private ByteQueue finished = new ByteQueue();
  private byte[] chunk = Bytes.EMPTY;
  private int start;
  private int position;
  private long copiedBytes;
  private long lastCopiedBytes;
  private boolean resp3;
  private boolean abandoned;

  // The <i>run</i> is a range of a page of encoded messages that is yet to be copied or shared. It
  // follows all other output.
  private byte[] page = Bytes.EMPTY;
  private int runStart;
  private int runEnd;

  /**
   * Makes a writer that runs {@code onGrowth} before it takes more memory. That action may call
   * {@link #take} or {@link #abandon}, or call {@link #retract} and throw.
   */
  public RespWriter(Runnable onGrowth) {
    this.onGrowth = onGrowth;
  }

  /** One error line, which is the same in both protocols. */
  public static byte[] errorLine(String text) {
    RespWriter writer = new RespWriter(() -> {});
    writer.error(text);
    return writer.take().takeAll();
  }

  public void useResp3(boolean resp3) {
    this.resp3 = resp3;
  }

  /** The number of bytes written since the last {@link #take}. */
  public long size() {
    return finished.size() + (position - start) + (runEnd - runStart);
  }

  /** Removes and returns all that has been written. */
  public ByteQueue take() {
    endRun();
    finishSlice();
    ByteQueue taken = finished;
    finished = new ByteQueue();
    lastCopiedBytes = copiedBytes;
    copiedBytes = 0;
    if (chunk.length > MIN_CHUNK_BYTES) {
      use(Bytes.EMPTY);
    }
    return taken;
  }

  /**
   * Drops all that has been written. Nothing more will be sent, so later large values are not
   * copied.
   */
  public void abandon() {
    abandoned = true;
    take();
  }

  /** Drops the last bytes that were written since the last {@link #take}. */
  public void retract(long bytes) {
    endRun();
    finishSlice();
    finished.truncate(finished.size() - bytes);
  }

  @Override
  public boolean isResp3() {
    return resp3;
  }

  @Override
  public void ok() {
    reserve(OK.length);
    put(OK, 0, OK.length);
  }

  @Override
  public void simple(String text) {
    line('+', text);
  }

  @Override
  public void error(String text) {
    line('-', text);
  }

  @Override
  public void integer(long value) {
    header(':', value);
  }

  @Override
  public void bulk(byte[] bytes) {
    sharedBulk(bytes, 0, bytes.length);
  }

  @Override
  public boolean keepsRangeOf(int length) {
    return length >= MIN_SHARED_BYTES;
  }

  @Override
  public void sharedBulk(byte[] bytes, int offset, int length) {
    if (keepsRangeOf(length)) {
      header('$', length);
      shareLine(bytes, offset, length);
    } else {
      copyBulk(bytes, offset, length);
    }
  }

  @Override
  public void bulk(byte[] bytes, int offset, int length) {
    if (length < MIN_SHARED_BYTES) {
      copyBulk(bytes, offset, length);
    } else if (!abandoned) {
      bulk(Arrays.copyOfRange(bytes, offset, offset + length));
    }
  }

  /** Adds bytes with no framing. */
  public void raw(byte[] bytes, int length) {
    reserve(length);
    put(bytes, 0, length);
  }

  @Override
  public void nullBulk() {
    nullOr('$');
  }

  @Override
  public void nullArray() {
    nullOr('*');
  }

  @Override
  public void doubleValue(double value) {
    numeral(',', Doubles.format(value));
  }

  @Override
  public void doubleText(byte[] text) {
    numeral(',', text);
  }

  @Override
  public void bool(boolean value) {
    if (resp3) {
      line('#', value ? "t" : "f");
    } else {
      integer(value ? 1 : 0);
    }
  }

  @Override
  public void bigNumber(byte[] digits) {
    numeral('(', digits);
  }

  @Override
  public void verbatim(String format, byte[] text) {
    if (resp3) {
      byte[] prefix = Bytes.of(format + ":");
      header('=', prefix.length + (long) text.length);
      reserve(prefix.length);
      put(prefix, 0, prefix.length);
      shareLine(text.clone(), 0, text.length);
    } else {
      bulk(text, 0, text.length);
    }
  }

  @Override
  public void array(int elements) {
    header('*', elements);
  }

  @Override
  public void map(int pairs) {
    header(resp3 ? '%' : '*', resp3 ? pairs : 2L * pairs);
  }

  @Override
  public void set(int elements) {
    header(resp3 ? '~' : '*', elements);
  }

  @Override
  public void push(int elements) {
    header(resp3 ? '>' : '*', elements);
  }

  /** Adds encoded bytes that will never change. Adjacent ranges are copied or shared as one. */
  void borrow(byte[] bytes, int from, int to) {
    if (bytes != page || from != runEnd) {
      reserve(0);
      page = bytes;
      runStart = from;
    }
    runEnd = to;
  }

  /** Copies or shares the run, and says whether that took more memory. */
  private boolean endRun() {
    int length = runEnd - runStart;
    if (length == 0) {
      return false;
    }
    boolean shares = length >= MIN_SHARED_RUN_BYTES;
    boolean grows = shares || chunk.length - position < length;
    if (shares) {
      finishSlice();
      finished.share(page, runStart, runEnd);
    } else {
      if (grows) {
        startChunk(length);
      }
      put(page, runStart, length);
    }
    page = Bytes.EMPTY;
    runStart = runEnd;
    return grows;
  }

  private void nullOr(char resp2Marker) {
    if (resp3) {
      line('_', "");
    } else {
      header(resp2Marker, -1);
    }
  }

  private void numeral(char resp3Marker, byte[] text) {
    if (resp3) {
      reserve(text.length + 3);
      chunk[position++] = (byte) resp3Marker;
      for (byte character : text) {
        putInLine(character);
      }
      putLineEnd();
    } else {
      bulk(text, 0, text.length);
    }
  }

  private void line(char marker, String text) {
    reserve(text.length() + 3);
    chunk[position++] = (byte) marker;
    for (int i = 0; i < text.length(); i++) {
      putInLine((byte) text.charAt(i));
    }
    putLineEnd();
  }

  private void header(char marker, long number) {
    reserve(MAX_HEADER_BYTES);
    putHeader(marker, number);
  }

  private void copyBulk(byte[] bytes, int offset, int length) {
    reserve(MAX_HEADER_BYTES + length + 2);
    putHeader('$', length);
    put(bytes, offset, length);
    putLineEnd();
  }

  private void shareLine(byte[] bytes, int offset, int length) {
    finishSlice();
    finished.share(bytes, offset, offset + length);
    onGrowth.run();
    reserve(2);
    putLineEnd();
  }

  private void putHeader(char marker, long number) {
    chunk[position] = (byte) marker;
    if (number >= 0 && number < 10) {
      chunk[position + 1] = (byte) ('0' + number);
      position += 2;
    } else {
      position = Longs.write(number, chunk, position + 1);
    }
    putLineEnd();
  }

  private void put(byte[] bytes, int offset, int length) {
    System.arraycopy(bytes, offset, chunk, position, length);
    position += length;
  }

  private void putInLine(byte character) {
    chunk[position++] = character == '\r' || character == '\n' ? (byte) ' ' : character;
  }

  private void putLineEnd() {
    chunk[position] = '\r';
    chunk[position + 1] = '\n';
    position += 2;
  }

  private void reserve(int length) {
    if (runStart != runEnd && endRun()) {
      onGrowth.run();
    }
    if (chunk.length - position < length) {
      onGrowth.run();
      startChunk(length);
    }
  }

  /**
   * Starts an array sized after the last batch's output, which tends to repeat. If a batch needs
   * more, the size doubles.
   */
  private void startChunk(int length) {
    finishSlice();
    long expected = Math.min(MAX_CHUNK_BYTES, Math.max(lastCopiedBytes, copiedBytes));
    int smallest = Math.max(MIN_CHUNK_BYTES, length + (int) expected);
    use(new byte[smallest]);
  }

  private void finishSlice() {
    finished.share(chunk, start, position);
    copiedBytes += position - start;
    start = position;
  }

  private void use(byte[] fresh) {
    chunk = fresh;
    start = 0;
    position = 0;
  }
}
