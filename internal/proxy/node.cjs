// @ts-check
// Sends every TCP connection of this process through the proxy in HTTPS_PROXY.
"use strict";
const net = require("node:net");
const tls = require("node:tls");

/** @typedef {{host?: string, port?: number | string, path?: string, socket?: net.Socket, timeout?: number}} Options */

/**
 * Reads the arguments of connect, in any of their forms.
 * @param {unknown[]} args
 * @returns {[Options, (() => void) | undefined]}
 */
function read(args) {
  const list = Array.isArray(args[0]) ? args[0] : args;
  const [first, second] = list;
  const options = Object.assign({}, ...list.filter((arg) => typeof arg === "object"));
  if (typeof first !== "object") {
    options[Number.isNaN(Number(first)) ? "path" : "port"] = first;
    if (typeof second === "string") options.host = second;
  }
  return [options, list.find((arg) => typeof arg === "function")];
}

/** @param {URL} proxy */
function install(proxy) {
  /** @type {(options: Options) => boolean} */
  const direct = (options) =>
    Boolean(options.path) || (options.host === proxy.hostname && String(options.port) === proxy.port);

  const connect = net.Socket.prototype.connect;
  net.Socket.prototype.connect = function (/** @type {unknown[]} */ ...args) {
    const [options, ready] = read(args);
    if (direct(options)) return Reflect.apply(connect, this, args);
    const host = options.host || "localhost";
    const target = `${net.isIPv6(host) ? `[${host}]` : host}:${options.port}`;
    Reflect.apply(connect, this, [{ host: proxy.hostname, port: Number(proxy.port) }, ready]);
    this.write(`CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\nPrefer: no-reply\r\n\r\n`);
    return this;
  };

  const secure = tls.connect;
  tls.connect = (/** @type {unknown[]} */ ...args) => {
    const [options, ready] = read(args);
    if (options.socket || direct(options)) return Reflect.apply(secure, tls, args);
    const socket = new net.Socket().connect({ host: options.host, port: Number(options.port) });
    const secured = Reflect.apply(secure, tls, [{ ...options, socket }, ready]);
    if (options.timeout) secured.setTimeout(options.timeout);
    return secured;
  };
  require("node:module").syncBuiltinESMExports();
}

// A child process that was given these options but not the proxy's address stops here.
install(new URL(process.env.HTTPS_PROXY ?? ""));
