package rvjdk;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.MessageDigest;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Base64;
import java.util.Random;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * What the benchmarks measure: one update of some bytes, on an object that is already set up. GHASH and Poly1305
 * have no public API of their own, and need --add-opens for com.sun.crypto.provider.
 */
public final class Operations {
    /** One operation. Its result keeps the compiler from dropping it. */
    public interface Operation {
        int run() throws Throwable;
    }

    private static final byte[] KEY = bytes(16), LONG_KEY = bytes(32);
    /** GCM takes at most 2 GiB with one nonce. */
    private static final int BYTES_PER_NONCE = 1 << 30;

    private Operations() {}

    /** {@code name} is such as "checksum:crc32" or "decrypt:AES/CBC/NoPadding". */
    public static Operation of(String name, int size) throws Throwable {
        String algorithm = name.substring(name.indexOf(':') + 1);
        byte[] data = bytes(size), output = new byte[2 * size + 32];
        return switch (name.substring(0, name.indexOf(':'))) {
            case "checksum" -> checksum(Checksums.create(algorithm), data);
            case "digest" -> digest(MessageDigest.getInstance(algorithm), data);
            case "encrypt" -> new Ciphering(algorithm, Cipher.ENCRYPT_MODE, data, output);
            case "decrypt" -> new Ciphering(algorithm, Cipher.DECRYPT_MODE, data, output);
            case "encode" -> () -> Base64.getEncoder().encode(data, output);
            case "decode" -> decoding(Base64.getEncoder().encode(bytes(size / 4 * 3)), output);
            case "mac" -> algorithm.equals("GHASH") ? Macs.ghash(data) : Macs.poly1305(data);
            case "tag" -> Tags.poly1305(data);
            case "call" -> calling(algorithm, size);
            default -> throw new IllegalArgumentException(name);
        };
    }

    private static byte[] bytes(int size) {
        byte[] data = new byte[size], start = new byte[Math.min(size, 256)];
        new Random(size).nextBytes(start);
        for (int at = 0; at < size; at += start.length) {
            System.arraycopy(start, 0, data, at, Math.min(start.length, size - at));
        }
        return data;
    }

    /** The host has put one encoded call for each size beside the class. */
    private static Operation calling(String className, int size) throws IOException {
        Caller caller = Caller.named(className);
        try (InputStream in = ClassLoader.getSystemResourceAsStream(className.replace('.', '/') + "-" + size)) {
            Object[] arguments = Caller.decode(in.readAllBytes()).values();
            return () -> (int) caller.invoke(arguments);
        }
    }

    private static Operation checksum(Checksum checksum, byte[] data) {
        return () -> {
            checksum.update(data, 0, data.length);
            return (int) checksum.getValue();
        };
    }

    private static Operation digest(MessageDigest digest, byte[] data) {
        return () -> {
            digest.update(data, 0, data.length);
            return 0;
        };
    }

    private static Operation decoding(byte[] text, byte[] output) {
        return () -> Base64.getDecoder().decode(text, output);
    }

    private static final class Ciphering implements Operation {
        private final Cipher cipher;
        private final int direction;
        private final byte[] data, output, nonce = new byte[12];
        private int left;

        Ciphering(String algorithm, int direction, byte[] data, byte[] output) throws GeneralSecurityException {
            cipher = Cipher.getInstance(algorithm);
            this.direction = direction;
            this.data = data;
            this.output = output;
            restart();
        }

        private void restart() throws GeneralSecurityException {
            String algorithm = cipher.getAlgorithm();
            nonce[0]++;
            left = BYTES_PER_NONCE;
            if (algorithm.equals("ChaCha20")) {
                cipher.init(direction, new SecretKeySpec(LONG_KEY, algorithm), new ChaCha20ParameterSpec(nonce, 0));
            } else {
                AlgorithmParameterSpec iv = algorithm.contains("ECB") ? null : new IvParameterSpec(KEY);
                cipher.init(direction, new SecretKeySpec(KEY, "AES"), algorithm.contains("GCM") ? new GCMParameterSpec(128, nonce) : iv);
            }
        }

        @Override
        public int run() throws GeneralSecurityException {
            if ((left -= data.length) < 0) {
                restart();
            }
            return cipher.update(data, 0, data.length, output, 0);
        }
    }

    /** The handles are constants, so that C2 inlines through them. */
    private static final class Macs {
        private static final MethodHandle GHASH = update("GHASH", "update"), POLY1305 = update("Poly1305", "engineUpdate");

        private static MethodHandles.Lookup inside(String name) throws ReflectiveOperationException {
            return MethodHandles.privateLookupIn(Class.forName("com.sun.crypto.provider." + name), MethodHandles.lookup());
        }

        private static MethodHandle update(String name, String method) {
            try {
                MethodHandles.Lookup lookup = inside(name);
                MethodHandle found = lookup.unreflect(lookup.lookupClass().getDeclaredMethod(method, byte[].class, int.class, int.class));
                return found.asType(MethodType.methodType(int.class, Object.class, byte[].class, int.class, int.class));
            } catch (ReflectiveOperationException missing) {
                throw new LinkageError(name, missing);
            }
        }

        static Operation ghash(byte[] data) throws Throwable {
            MethodHandles.Lookup lookup = inside("GHASH");
            Object mac = lookup.findConstructor(lookup.lookupClass(), MethodType.methodType(void.class, byte[].class)).invoke(KEY);
            return () -> (int) GHASH.invokeExact(mac, data, 0, data.length);
        }

        static Operation poly1305(byte[] data) throws Throwable {
            MethodHandles.Lookup lookup = inside("Poly1305");
            Object mac = lookup.findConstructor(lookup.lookupClass(), MethodType.methodType(void.class)).invoke();
            MethodType start = MethodType.methodType(void.class, Key.class, AlgorithmParameterSpec.class);
            lookup.findVirtual(lookup.lookupClass(), "engineInit", start).invoke(mac, new SecretKeySpec(LONG_KEY, "RAW"), null);
            return () -> (int) POLY1305.invokeExact(mac, data, 0, data.length);
        }
    }

    /** A whole message, from the key to the tag, as in upstream's Poly1305DigestBench. */
    private static final class Tags {
        private static final MethodHandle CREATE, START, FINISH;

        static {
            try {
                MethodHandles.Lookup lookup = Macs.inside("Poly1305");
                Class<?> type = lookup.lookupClass();
                CREATE = lookup.findConstructor(type, MethodType.methodType(void.class));
                START = lookup.findVirtual(type, "engineInit", MethodType.methodType(void.class, Key.class, AlgorithmParameterSpec.class));
                FINISH = lookup.findVirtual(type, "engineDoFinal", MethodType.methodType(byte[].class));
            } catch (ReflectiveOperationException missing) {
                throw new LinkageError("Poly1305", missing);
            }
        }

        static Operation poly1305(byte[] data) {
            Key key = new SecretKeySpec(LONG_KEY, "RAW");
            return () -> {
                Object mac = CREATE.invoke();
                START.invoke(mac, key, (AlgorithmParameterSpec) null);
                return (int) Macs.POLY1305.invokeExact(mac, data, 0, data.length) + ((byte[]) FINISH.invoke(mac))[0];
            };
        }
    }
}
