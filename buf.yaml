version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENT_SERVICE
    - COMMENT_RPC
  ignore:
    # Google and gRPC fix these names.
    - proto/google
    - proto/grpc
breaking:
  use:
    - FILE
  except:
    # The files of 0.1.0 have no go_package. Lint checks that those of a package agree on it.
    - FILE_SAME_GO_PACKAGE
