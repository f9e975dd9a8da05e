package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.List;

/** The standard streams. Every line that is printed here has its control characters escaped. */
record Console(InputStream in, OutputStream out, PrintStream err) {
  void print(String line) {
    print(List.of(line));
  }

  void print(List<String> lines) {
    StringBuilder text = new StringBuilder();
    lines.forEach(line -> text.append(Text.escape(line)).append('\n'));
    write(text.toString().getBytes(UTF_8));
  }

  /** Passes bytes to standard output as they are. */
  void write(byte[] bytes) {
    try {
      out.write(bytes);
    } catch (IOException e) {
      Exit exit = "Broken pipe".equals(e.getMessage()) ? Exit.CLOSED_PIPE : Exit.BROKEN;
      throw exit.because("cannot write the output: " + e.getMessage());
    }
  }

  /** A message for people, on standard error. */
  void note(String line) {
    err.writeBytes(("millrace-jobs: " + Text.escape(line) + "\n").getBytes(UTF_8));
  }
}
