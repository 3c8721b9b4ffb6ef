import type { ReactNode } from "react";

export function NoticePage({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="notice-page panel">
      <img src="board/icon.svg" alt="" width={44} height={44} />
      <h1>{title}</h1>
      {children}
    </main>
  );
}
