// Patterns that tell from a control's label what the control does.

/**
 * Builds a pattern that matches any of the given words.
 * @param {string} spaced Alternatives of a regular expression, which must match whole words.
 * @param {string} [unspaced] Alternatives that may match anywhere, for Chinese, Japanese and Korean.
 */
function wordPattern(spaced, unspaced = "") {
  const alternatives = spaced.trim().replace(/\s*\|\s*/g, "|");
  const words = `(?<![\\p{L}\\p{N}])(?:${alternatives})(?![\\p{L}\\p{N}])`;
  return new RegExp(unspaced ? `${words}|${unspaced}` : words, "iu");
}

/** These verbs mean a write even on a link, which otherwise only leads to another page. */
export const DRASTIC = wordPattern(
  `pay | send | delete | remove | publish | unpublish | unsubscribe | approve | refund | revoke | terminate |
  deactivate | destroy | erase |
  (?:cancel|close) (?:my |the |your |this )?(?:subscription|order|account|booking|plan|membership|reservation) |
  (?:be)?zahlen | (?:ab)?senden | löschen | entfernen | veröffentlichen | payer | envoyer | supprimer | publier |
  pagar | enviar | eliminar | borrar | excluir | publicar | paga | invia | elimina | pubblica | betalen | verzenden |
  versturen | verwijderen | publiceren | оплатить | отправить | удалить | опубликовать`,
  "支払|送信|削除|公開する|支付|付款|发送|發送|删除|刪除|发布|發布|결제|보내기|삭제|게시",
);

/** These verbs mean a write, except on a link to another page. */
export const COMMITTING = wordPattern(
  `buy | purchase | (?:place|complete|confirm) (?:my |the |your )?(?:order|bid|purchase|payment|booking) | order now |
  post | tweet | transfer | withdraw | donate | subscribe | book | reserve | merge | deploy | reject | trash |
  resend | archive | discard | ban | sell | upgrade | regenerate | authori[sz]e | report (?:spam|abuse) |
  accept (?:offer|bid|quote) | close (?:issue|ticket|pull request) | leave (?:team|group|organi[sz]ation|workspace) |
  reset password | start (?:my |your )?(?:free )?trial | sign (?:and|&|document|contract|now) | kaufen | bestellen |
  buchen | acheter | commander | comprar | acquista | kopen | купить | заказать`,
  "🗑|購入|注文|投稿|购买|購買|下单|구매|주문",
);

/** These verbs mean a write, except in a search or sign-in form, where they only mean "go". */
export const SUBMITTING = wordPattern(
  `submit | save | confirm | speichern | bestätigen | abschicken | enregistrer | confirmer | valider | soumettre |
  guardar | salvar | confirmar | salva | conferma | opslaan | bevestigen | сохранить | подтвердить`,
  "保存|提交|確定|저장|제출",
);

export const SEARCHING = wordPattern(
  `search | find | filters? | look ?up | sort | suchen? | filtern | rechercher? | filtrer | buscar | filtrar |
  pesquisar | cerca | zoeken | найти | поиск`,
  "検索|搜索|搜尋|筛选|검색",
);

export const SIGNING_IN = wordPattern(
  `(?:sign|log)[ -]?(?:in|on) | anmelden | einloggen | connexion | se connecter | iniciar sesión | entrar | accedi |
  inloggen | войти`,
  "ログイン|登录|登入|로그인",
);

export const SIGNING_UP = wordPattern(
  `sign ?up | register | create | join | change | reset | update | save | registrieren`,
);

/** These verbs save what has been typed next to the control. If nothing is typed, they usually open a form. */
export const FINISHING = wordPattern(
  `create | update | apply | add | finish | done | comment | reply | invite | share`,
);

export const AGREEING = wordPattern(
  `yes | ok | okay | continue | proceed | ja | oui | sí | sim | да`,
  "はい|确定|確認|확인",
);

/** A control with such a label leads to a view, a dialog or another page of the same form, whatever its verb is. */
export const ONLY_SHOWS = new RegExp(
  "(history|details|settings|options|methods?|as pdf|…|\\.\\.\\.)$|" +
    "^(back|previous|cancel|(next|previous) page|show results|continue with \\w+)$|" +
    "^(\\d{1,4}|(show )?preview|vorschau|aperçu|vista previa|anteprima|voorbeeld|предпросмотр|プレビュー|预览|미리보기)$",
  "i",
);

export const CHATTING = wordPattern(`message | chat | reply | ask | say | nachricht | mensaje`, "メッセージ|消息");
