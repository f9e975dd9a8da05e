package dev.millrace.faults;

import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;

/** What one key would answer to one operation at a time, as a register or as a queue. */
public final class Model {
  private static final String NIL = "nil";
  private static final String OK = "OK";

  private final Queue<String> queue = new ArrayDeque<>();
  private String register = NIL;

  public String read() {
    return register;
  }

  public String write(String value) {
    register = value;
    return OK;
  }

  public String swap(String value) {
    String old = register;
    register = value;
    return old;
  }

  public String cas(String expected, String value) {
    return !register.equals(NIL) && register.equals(expected) ? write(value) : NIL;
  }

  public String push(String value) {
    queue.add(value);
    return OK;
  }

  public String pop() {
    return Objects.requireNonNullElse(queue.poll(), NIL);
  }

  public String size() {
    return Integer.toString(queue.size());
  }
}
