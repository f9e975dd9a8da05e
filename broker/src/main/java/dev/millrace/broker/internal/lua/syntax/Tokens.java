package dev.millrace.broker.internal.lua.syntax;

import dev.millrace.broker.internal.lua.value.LuaError;
import org.jspecify.annotations.Nullable;

/** The parser's view of the source: the current token, and one more on request. */
final class Tokens {
  private final Scanner scanner;
  private Scanner.Lexeme current;
  private Scanner.@Nullable Lexeme ahead;
  private int lastLine = 1;
  private int consumed;

  Tokens(Scanner scanner) {
    this.scanner = scanner;
    this.current = scanner.next();
  }

  Token current() {
    return current.token();
  }

  Token following() {
    if (ahead == null) {
      ahead = scanner.next();
    }
    return ahead.token();
  }

  int line() {
    return current.line();
  }

  /** The line of the token consumed last, which is where Lua places most operations. */
  int lastLine() {
    return lastLine;
  }

  int consumed() {
    return consumed;
  }

  Scanner.Lexeme advance() {
    Scanner.Lexeme taken = current;
    lastLine = taken.line();
    current = ahead != null ? ahead : scanner.next();
    ahead = null;
    consumed++;
    return taken;
  }

  boolean accept(Token token) {
    if (current() != token) {
      return false;
    }
    advance();
    return true;
  }

  Scanner.Lexeme expect(Token token) {
    if (current() != token) {
      throw error("'" + token.spelling + "' expected");
    }
    return advance();
  }

  void expectClosing(Token closer, Token opener, int openingLine) {
    if (current() != closer && line() != openingLine) {
      throw error(
          "'"
              + closer.spelling
              + "' expected (to close '"
              + opener.spelling
              + "' at line "
              + openingLine
              + ")");
    }
    expect(closer);
  }

  String expectName() {
    return expect(Token.NAME).text();
  }

  LuaError error(String message) {
    return scanner.error(message, current.text());
  }

  LuaError limitError(String message) {
    return scanner.error(message, "");
  }
}
