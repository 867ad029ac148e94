package rvjdk;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

final class Ciphers {
    /** Thrown when bytes beside the output have changed. */
    static final class OutOfBounds extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private static final int MARGIN = 32;

    private Ciphers() {}

    static byte[] run(Case test) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance(test.algorithm, "SunJCE");
        SecretKeySpec key = new SecretKeySpec(test.key, test.algorithm.startsWith("AES") ? "AES" : "ChaCha20");
        cipher.init(test.backwards ? Cipher.DECRYPT_MODE : Cipher.ENCRYPT_MODE, key, parameters(test));
        if (test.aad.length > 0) {
            cipher.updateAAD(test.aad);
        }
        return test.usesBuffers() ? withBuffers(cipher, test) : withArrays(cipher, test);
    }

    private static AlgorithmParameterSpec parameters(Case test) {
        if (test.algorithm.contains("GCM")) {
            return new GCMParameterSpec(128, test.iv);
        }
        if (test.algorithm.equals("ChaCha20")) {
            return new ChaCha20ParameterSpec(Arrays.copyOfRange(test.iv, 4, 16), ByteBuffer.wrap(test.iv).getInt());
        }
        return test.iv.length == 0 ? null : new IvParameterSpec(test.iv);
    }

    private static byte[] withArrays(Cipher cipher, Case test) throws GeneralSecurityException {
        int room = cipher.getOutputSize(test.input.length);
        boolean shared = test.shape.equals("one array");
        byte[] input = test.inputArray(shared ? test.outputOffset + MARGIN : 0);
        byte[] output = shared ? input : test.array(test.outputOffset, room + MARGIN);
        int before = Math.max(test.outputOffset - 2 * MARGIN, 0);
        if (!shared) {
            Arrays.fill(output, before, test.outputOffset, (byte) 0);
        }
        int from = test.inputOffset;
        int to = test.outputOffset;
        for (int i = 0; i < test.updates.length; i++) {
            int size = test.updates[i];
            to += i < test.updates.length - 1
                ? cipher.update(input, from, size, output, to)
                : cipher.doFinal(input, from, size, output, to);
            from += size;
        }
        if (!shared && !(isZero(output, before, test.outputOffset - before) && isZero(output, test.outputOffset + room, MARGIN))) {
            throw new OutOfBounds();
        }
        return Arrays.copyOfRange(output, test.outputOffset, to);
    }

    private static boolean isZero(byte[] array, int from, int length) {
        return Arrays.equals(array, from, from + length, new byte[length], 0, length);
    }

    private static byte[] withBuffers(Cipher cipher, Case test) throws GeneralSecurityException {
        ByteBuffer input = test.inputBuffer();
        ByteBuffer output = test.buffer(test.outputOffset, cipher.getOutputSize(test.input.length) + MARGIN);
        int at = test.inputOffset;
        for (int i = 0; i < test.updates.length; i++) {
            at += test.updates[i];
            input.limit(at);
            if (i < test.updates.length - 1) {
                cipher.update(input, output);
            } else {
                cipher.doFinal(input, output);
            }
        }
        byte[] result = new byte[output.position() - test.outputOffset];
        output.get(test.outputOffset, result);
        return result;
    }
}
