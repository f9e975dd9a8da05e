package dev.millrace.broker.internal.session;

import dev.millrace.broker.internal.reply.ReplySink;
import java.util.function.BooleanSupplier;

/** Drops the replies of a client that has turned them off, or that wants none. */
public class SilentSink implements ReplySink {
  private final BooleanSupplier isResp3;

  public SilentSink(BooleanSupplier isResp3) {
    this.isResp3 = isResp3;
  }

  @Override
  public boolean isResp3() {
    return isResp3.getAsBoolean();
  }

  @Override
  public void simple(String text) {}

  @Override
  public void error(String text) {}

  @Override
  public void integer(long value) {}

  @Override
  public void bulk(byte[] bytes, int offset, int length) {}

  @Override
  public void nullBulk() {}

  @Override
  public void nullArray() {}

  @Override
  public void doubleValue(double value) {}

  @Override
  public void bool(boolean value) {}

  @Override
  public void bigNumber(byte[] digits) {}

  @Override
  public void verbatim(String format, byte[] text) {}

  @Override
  public void array(int elements) {}

  @Override
  public void map(int pairs) {}

  @Override
  public void set(int elements) {}

  @Override
  public void push(int elements) {}
}
